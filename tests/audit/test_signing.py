import shlex
import subprocess

import bagit
import pytest
from click.testing import CliRunner

from patchlab.cli import main
from patchlab_analysis.archive import signing
from patchlab_analysis.errors import InputError
from tests.audit.lab import failure, new_key, rederive, replace, verify


@pytest.fixture
def public(archive, tmp_path):
    """The key that has signed `archive`."""
    key = new_key(tmp_path / "key")
    signing.sign(archive, tmp_path / "key")
    return key.strip()


@pytest.fixture
def signers(public, tmp_path):
    (tmp_path / "signers").write_text(f"lab@example.org {public}\n")
    return tmp_path / "signers"


def test_a_signed_archive_is_a_valid_bag_that_plain_openssh_accepts(archive, signers):
    assert bagit.Bag(str(archive.root)).validate()
    check = shlex.split("ssh-keygen -Y verify -n patchlab-archive -I lab@example.org -s signature.sig -f")
    signed = (archive.root / "tagmanifest-sha256.txt").read_bytes()
    subprocess.run([*check, signers], input=signed, cwd=archive.root, check=True, capture_output=True)
    assert verify(archive, signers) == ("verified", "")


def test_without_signers_a_signature_proves_nothing(archive, public):
    outcome, notes = verify(archive)
    assert outcome == "verified"
    assert "any key would do" in notes


def test_a_forgery_that_is_consistent_fails_by_its_signature_alone(archive, signers, tmp_path):
    # In the last round, since an earlier figure could change what a look decided.
    replace(max(archive.data.rglob("run-1.out")), "is ", "is 1")
    rederive(archive)
    assert "changed after signing" in failure(archive)
    (archive.root / "signature.sig").unlink()
    assert "anyone can edit raw output" in verify(archive)[1]
    assert "is not signed" in failure(archive, signers)
    new_key(tmp_path / "forger")
    signing.sign(archive, tmp_path / "forger")
    assert "do not allow" in failure(archive, signers)


def test_signers_in_the_archive_are_refused(archive, signers):
    with pytest.raises(InputError, match="part of the archive"):
        verify(archive, signers.rename(archive.root / "allowed_signers"))


@pytest.mark.parametrize(
    ("text", "encoding", "name"),
    [
        ("# ours\r\n\r\n  lab {}\r\n", "utf-16", "lab"),
        ("*@example.org\t{}", "utf-8-sig", "*@example.org"),
        ('git namespaces="git" {0}\nlab namespaces="patchlab-archive" {0}\n', "utf-8", "lab"),
        ('git namespaces="git" {}', "utf-8", None),
        ('old valid-before="20200101" {}', "utf-8", None),
        ("# nobody yet", "utf-8", None),
    ],
)
def test_allowed_signers_as_people_write_them(archive, public, tmp_path, text, encoding, name):
    (tmp_path / "signers").write_bytes(text.format(public).encode(encoding))
    allowed = signing.read_allowed(tmp_path / "signers", archive)
    if name:
        assert signing.check(archive, allowed).name == name
    else:
        with pytest.raises(signing.BadSignatureError, match="do not allow"):
            signing.check(archive, allowed)


@pytest.mark.parametrize("file", ["key.pub", "key"])
def test_a_key_is_no_list_of_signers(archive, public, tmp_path, file):
    with pytest.raises(InputError, match=":1: write a name"):
        verify(archive, tmp_path / file)


def test_a_name_with_a_space_is_the_lists_mistake_and_not_the_archives(archive, public, tmp_path):
    (tmp_path / "signers").write_text(f"lab {public.strip()}\nstorage lab {public}")
    with pytest.raises(InputError, match=":2: write a name without spaces"):
        verify(archive, tmp_path / "signers")


def test_sign_repeats_but_replaces_no_other_signature_and_signs_no_damage(archive, public, tmp_path):
    def sign(key):
        done = CliRunner().invoke(main, ["sign", str(archive.root), "--key", str(tmp_path / key)])
        return done.exit_code, done.stderr

    signature = (archive.root / "signature.sig").read_bytes()
    new_key(tmp_path / "other")
    assert sign("key") == (0, "")
    assert "signed already" in sign("other")[1]
    assert "cannot sign with it" in sign("run/bagit.txt")[1]
    replace(archive.run_file, "0.03", "0.30")
    assert sign("key")[0] == 4
    assert (archive.root / "signature.sig").read_bytes() == signature
