"""Finds xcalc's buttons by their pictures, clicks out 17 + 25 and checks it: xcalc.py TARGET"""

import sys
from pathlib import Path

import spicectl

PICTURES = Path(__file__).parent / "pictures"
SUM = ["1", "7", "plus", "2", "5", "equals"]


def main(target: str) -> None:
    with spicectl.launch(target) as vm:
        # All are found before the first click, because a button changes under the pointer.
        buttons = [vm.wait_image(PICTURES / f"xcalc-{name}.png") for name in SUM]
        for button in buttons:
            vm.click(button.x + button.width // 2, button.y + button.height // 2)
        found = vm.wait_image(PICTURES / "xcalc-42.png")
        print(f"42 is on screen at {found.x},{found.y}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
