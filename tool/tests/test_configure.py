"""What CMake says of a LibTorch or an fmt that will not do."""

import os
import tempfile
from pathlib import Path

from support import ROOT, CommandTest, output_of


def configure(lines, *flags):
    Path("CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.25)\nproject(app CXX)\n{lines}"
    )
    printed = output_of(
        [os.environ["CMAKE"], "-S.", "-B", tempfile.mkdtemp(dir="."), "-GNinja", *flags]
    )
    return " ".join(printed.split())


def configure_reference(libtorch, *flags):
    lines = (ROOT / "reference/CMakeLists.txt").read_text().splitlines()[0]
    paths = [f"-DCMAKE_MODULE_PATH={ROOT}/scripts/cmake", f"-DCMAKE_PREFIX_PATH={libtorch}"]
    return configure(lines, *paths, *flags)


class LibTorch(CommandTest):
    def test_an_old_one_is_refused(self):
        for name in ("include/ATen/EmptyTensor.h", "lib/libc10.so", "lib/libtorch_cpu.so"):
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).touch()
        header = Path("include/torch/csrc/api/include/torch/version.h")
        header.parent.mkdir(parents=True)
        header.write_text('#define TORCH_VERSION \\\n  "2.3.1"\n')
        self.assertIn('unsuitable version "2.3.1"', configure_reference(Path.cwd()))

    def test_another_abi_is_refused(self):
        libtorch = os.environ["LIBTORCH"]
        self.assertIn("Generating done", configure_reference(libtorch))
        old_abi = "-DCMAKE_CXX_FLAGS=-D_GLIBCXX_USE_CXX11_ABI=0"
        self.assertIn("another C++ ABI", configure_reference(libtorch, old_abi))


class Package(CommandTest):
    def test_it_refuses_an_fmt_that_its_library_cannot_link_with(self):
        Path("fmt-config.cmake").touch()
        Path("fmt-config-version.cmake").write_text(
            "set(PACKAGE_VERSION 10.2.1)\n"
            "if(PACKAGE_VERSION VERSION_GREATER_EQUAL PACKAGE_FIND_VERSION)\n"
            "  set(PACKAGE_VERSION_COMPATIBLE TRUE)\nendif()\n"
        )
        printed = configure(
            "find_package(layoutcheck REQUIRED)",
            f"-Dlayoutcheck_DIR={os.environ['LAYOUTCHECK_BUILD']}",
            f"-DCMAKE_PREFIX_PATH={Path.cwd()}",
            "-DCMAKE_FIND_USE_SYSTEM_ENVIRONMENT_PATH=OFF",
            "-DCMAKE_FIND_USE_CMAKE_SYSTEM_PATH=OFF",
            f"-DCMAKE_MAKE_PROGRAM={Path(os.environ['CMAKE']).with_name('ninja')}",
        )
        self.assertRegex(
            printed, r'"fmt" that is compatible with requested version.* version: 10.2.1'
        )
