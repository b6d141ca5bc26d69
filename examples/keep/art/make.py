"""Makes all of the game's art, and exports it into `assets`. It is written for Blender 3.4.
The `scenebake` program must be on the path.

usage: blender --background --factory-startup --python-exit-code 1 --python art/make.py
"""

import sys
from pathlib import Path

# Blender does not look for modules beside a script.
sys.path.append(str(Path(__file__).resolve().parent))
sys.path.append(str(Path(__file__).resolve().parents[3] / "editors/blender"))
sys.dont_write_bytecode = True

import models
from grounds import grounds

models.knight()
models.sword()
models.slime()
models.lever()
models.gate()
models.brazier()
models.crystal()
models.banner()
grounds()
