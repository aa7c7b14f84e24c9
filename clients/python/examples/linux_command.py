"""Waits for a booting Linux guest, runs a command and checks its output: linux_command.py TARGET"""

import sys
from pathlib import Path

import spicectl

PICTURES = Path(__file__).parent / "pictures"


def main(target: str) -> None:
    with spicectl.launch(target) as vm:
        vm.wait_image(PICTURES / "linux-prompt.png", timeout_ms=120_000)
        vm.type_text("echo The answer is $((6 * 7)).\n")
        found = vm.wait_image(PICTURES / "linux-answer.png")
        print(f"the answer is on screen at {found.x},{found.y}")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
