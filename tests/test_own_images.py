"""From folders of pictures to translations at their own size, by the two commands."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
import torch
from PIL import Image, ImageCms

import csdi_nb as cs
from csdi_nb.cli import main

FILES = {
    "old/猫.JPG": ("RGB", (90, 40)),
    "old/deep/er.png": ("L", (33, 71)),
    "old/tiny.gif": ("P", (3, 2)),
    "new one/a.webp": ("RGBA", (50, 50)),
    "new one/b.tif": ("CMYK", (20, 64)),
}


@pytest.fixture
def pictures(tmp_path):
    rng = np.random.default_rng(0)
    for name, (mode, (width, height)) in FILES.items():
        (path := tmp_path / "pictures" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(rng.integers(255, size=(height, width, 3), dtype=np.uint8)).convert(mode).save(path)
    return tmp_path / "pictures"


def own_images(pictures, capsys):
    with chdir(pictures.parent):
        assert main(["images", "pictures", "--preset", "smoke"]) == 0
    return pictures.parent / "figures/own_images/pictures-smoke", capsys.readouterr().out


def described(folder):
    found = {path.relative_to(folder).as_posix(): Image.open(path) for path in folder.rglob("*.*")}
    return {name: (image.mode, image.size) for name, image in found.items()}


@pytest.mark.slow
def test_every_picture_comes_back_and_the_run_translates_more(pictures, tmp_path, capsys):
    results, printed = own_images(pictures, capsys)
    assert described(results / "translations") == {
        "new_one/old/猫.png": ("RGB", (90, 40)),
        "new_one/old/deep/er.png": ("L", (33, 71)),
        "new_one/old/tiny.png": ("RGB", (3, 2)),
        "old/new one/a.png": ("RGB", (50, 50)),
        "old/new one/b.tif": ("RGB", (20, 64)),
    }
    assert set(pd.read_csv(results / "codes.csv").file) == set(FILES)
    assert (results / "contact_sheet.png").exists() and "samples" in printed and "not checked" in printed

    run, out = tmp_path / "runs/own_images-pictures-smoke", tmp_path / "more"
    command = [
        "translate",
        str(run),
        str(pictures / "old"),
        "--source",
        "old",
        "--target",
        "new one",
        "--out",
    ]
    assert main([*command, str(out)]) == 0
    assert (out / "猫.png").read_bytes() == (results / "translations/new_one/old/猫.png").read_bytes()
    assert main([*command, str(out), "--seed", "1"]) == 1 and "exists already" in capsys.readouterr().err

    assert main([*command, str(tmp_path / "styled"), "--style-from", str(pictures / "new one/b.tif")]) == 0
    assert (tmp_path / "styled/猫.png").read_bytes() != (out / "猫.png").read_bytes()

    (pictures / "old/z.png").write_bytes(b"broken")
    assert main([*command, str(tmp_path / "none")]) == 1 and "z.png" in capsys.readouterr().err
    assert not (tmp_path / "none").exists()


@pytest.mark.slow
def test_a_run_of_the_gan_goes_on_as_it_began(pictures, tmp_path, capsys):
    data = cs.data.image_folder(pictures, 16, cache=tmp_path / "cache")
    run = tmp_path / "runs/own_images-pictures-smoke/seed0"
    before = cs.fit(data, "csdi", "smoke", run=run, steps=2, encoder_steps=2, progress=False)
    results, _ = own_images(pictures, capsys)
    assert cs.load(run).checkpoint_id == before.checkpoint_id
    assert set(described(results / "translations").values()) == {("RGB", (16, 16))}
    assert (results / "samples.png").exists() and (results / "contact_sheet.png").exists()


def test_a_turned_photograph_comes_back_upright(pictures, tmp_path):
    model = cs.fit(
        cs.data.image_folder(pictures, 16, cache=tmp_path / "cache"), "translator", "smoke", progress=False
    )
    (new := tmp_path / "new").mkdir()
    upright = Image.open(pictures / "old/猫.JPG")
    upright.save(new / "plain.png")
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.transpose(Image.Transpose.ROTATE_90).save(new / "turned.png", exif=exif)
    plain, turned = (
        np.asarray(Image.open(p)) for p in cs.translate_folder(model, new, "old", "new one", tmp_path / "out")
    )
    np.testing.assert_allclose(plain, turned, atol=1)


def test_a_model_keeps_the_scale_of_its_twelve_bit_files(tmp_path):
    levels = 8 * np.random.default_rng(0).integers(32, size=(16, 16))
    for file, factor in {"cells/a": 4095 / 255, "cells/b": 4095 / 255, "dim": 4095 / 255 / 8}.items():
        (tmp_path / file).mkdir(parents=True)
        Image.fromarray((levels * factor).round().astype(np.uint16)).save(tmp_path / file / "x.tif")
    data = cs.data.image_folder(tmp_path / "cells", 16, cache=tmp_path / "cache")
    cs.fit(data, "translator", "smoke", tmp_path / "run", progress=False)

    model = cs.load(tmp_path / "run")
    (written,) = cs.translate_folder(model, tmp_path / "dim", "a", "b", tmp_path / "out")
    expected = model.translate(torch.tensor(levels / 8).round().byte().expand(1, 3, -1, -1), "a", "b")
    np.testing.assert_allclose(np.asarray(Image.open(written)) / 2047.5 - 1, expected[0, 0], atol=0.02)


def test_a_model_remembers_to_ignore_colour_profiles(tmp_path):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"----").replace(b"gXYZ", b"rXYZ").replace(b"----", b"gXYZ")
    picture = Image.fromarray(np.random.default_rng(0).integers(255, size=(16, 16, 3), dtype=np.uint8))
    for file, tag in {"in/a/x.png": swapped, "in/b/x.png": swapped, "in/b/plain.png": None}.items():
        (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
        picture.save(tmp_path / file, icc_profile=tag)
    for profiles in (True, False):
        data = cs.data.image_folder(tmp_path / "in", 16, cache=tmp_path / "cache", profiles=profiles)
        cs.fit(data, "translator", "smoke", run := tmp_path / f"run-{profiles}", progress=False)
        plain, tagged = cs.translate_folder(cs.load(run), tmp_path / "in/b", "b", "a", run / "out")
        assert (plain.read_bytes() != tagged.read_bytes()) == profiles
