"""Does what Install from Disk does with the zip file after `--`, and saves the preferences. It is for the tests."""

import sys

import bpy

archive = sys.argv[-1]
if bpy.app.version >= (4, 2, 0):
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
else:
    bpy.ops.preferences.addon_install(filepath=archive)
    bpy.ops.preferences.addon_enable(module="scenebake")
bpy.ops.wm.save_userpref()
