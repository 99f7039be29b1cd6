import pytest

from patchlab import image
from patchlab_analysis.errors import InputError
from tests.images.labs import settle

UNSTATED = {
    "debian": 'suite = "trixie"\nkeyring = "k.gpg"\nkernel = "linux-image-amd64"\n',
    "windows": 'edition = "Windows 10 Pro"\nbuild = 19045\n',
}


@pytest.mark.parametrize("family", UNSTATED)
def test_a_file_without_a_family_names_the_same_image_as_one_with_it(family):
    settle("own", UNSTATED[family])
    unstated = image.find("own")
    settle("own", f'family = "{family}"\n{UNSTATED[family]}')
    assert image.find("own") == unstated
    assert unstated.platform.name == family


def test_a_setting_does_not_change_what_an_image_is():
    settle("debian-12", "build = 12\n")
    assert image.find("debian-12").os == "linux"
    with pytest.raises(InputError, match="a Linux image takes no build"):
        image.find("debian-12").require_complete()


def test_an_unknown_family_is_refused():
    settle("own", 'family = "plan9"\n')
    with pytest.raises(InputError, match=r"there is no family plan9\. Use debian or redhat or windows"):
        image.catalogue()
