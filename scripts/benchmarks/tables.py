"""The cells that the tables of ratios share."""


def ratio_and_aim(ratio: float, aim: float, *, at_most: bool = False) -> str:
    """The last two cells of a row."""
    is_met = ratio <= aim if at_most else ratio >= aim
    return f"{ratio:,.2f} | {'at most ' if at_most else ''}{aim:,}{'' if is_met else ', missed'} |"


def print_rates_header(what: str) -> None:
    print(f"| {what} | a second | peer | peer, a second | ratio | aim |")
    print("|---|--:|---|--:|--:|--:|")


def print_rates(what: str, ours: float, beside: str, theirs: float, aim: float) -> None:
    print(f"| {what} | {ours:,.0f} | {beside} | {theirs:,.0f} |", ratio_and_aim(ours / theirs, aim))
