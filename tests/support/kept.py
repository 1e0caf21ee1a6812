"""The bundles that are kept from the first release."""

import shutil

from support.running import TESTS


def kept_bundle(name, folder):
    shutil.unpack_archive(TESTS / "kept/0.1.0/suites" / f"{name}.tar.xz", folder)
    return next(folder.rglob("evidence.jsonl")).parent
