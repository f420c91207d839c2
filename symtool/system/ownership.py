"""Tells whether anyone but the running user, and root, can change a file or folder."""

import grp
import os
import pwd
import stat
from contextlib import suppress
from pathlib import Path


def is_private(status: os.stat_result) -> bool:
    """Whether the file or folder is the running user's, and nobody else may write to it."""
    return status.st_uid == os.geteuid() and not _others_may_write(status)


def make_private_folder(path: str) -> str:
    """Create the folder and its parents. Return one that another user could change, or "".

    Nothing is created below another user's folder, where its owner could not remove it.
    """
    for folder in (*reversed(Path(path).parents), Path(path)):
        with suppress(FileExistsError):
            folder.mkdir(mode=0o700)
        real = Path(os.path.realpath(folder))
        for step in (*reversed(real.parents), real):
            if not _protects_contents(step.stat()):
                return str(step)
    return "" if is_private(os.stat(path)) else path


def _protects_contents(status: os.stat_result) -> bool:
    """Whether no other user can replace what is ours in a folder. A sticky one, like /tmp, does."""
    is_sticky = bool(status.st_mode & stat.S_ISVTX)
    return status.st_uid in (0, os.geteuid()) and (is_sticky or not _others_may_write(status))


def _others_may_write(status: os.stat_result) -> bool:
    if status.st_mode & stat.S_IWOTH:
        return True
    return bool(status.st_mode & stat.S_IWGRP) and not _is_own_group(status.st_gid)


def _is_own_group(gid: int) -> bool:
    """Whether it is the user's own group, which Debian often makes writable by a umask of 002."""
    try:
        user, group = pwd.getpwuid(os.geteuid()), grp.getgrgid(gid)
    except KeyError:
        return False
    return gid == user.pw_gid and {group.gr_name, *group.gr_mem} == {user.pw_name}
