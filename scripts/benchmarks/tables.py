"""The cells that the tables of ratios share."""


def print_rates_header(what: str) -> None:
    print(f"| {what} | a second | peer | peer, a second | ratio |")
    print("|---|--:|---|--:|--:|")


def print_rates(what: str, ours: float, beside: str, theirs: float) -> None:
    print(f"| {what} | {ours:,.0f} | {beside} | {theirs:,.0f} | {ours / theirs:,.2f} |")
