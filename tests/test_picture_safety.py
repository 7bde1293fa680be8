"""No leak, no stale or lost result, and no picture passed over in silence."""

import csv
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tifffile
import torch
from PIL import Image

import csdi_nb as cs
from csdi_nb.apps.pictures import outputs
from csdi_nb.apps.pictures.file_translation import save_picture
from csdi_nb.apps.pictures.reading.files import open_picture
from csdi_nb.apps.runs import run_in

BRIEFLY = {"preset": "smoke", "progress": False}


@pytest.fixture(autouse=True)
def _elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def pictures(folder, count=4, seed=0, size=(16, 16)):
    Path(folder).mkdir(parents=True, exist_ok=True)
    for k, x in enumerate(np.random.default_rng(seed).integers(256, size=(count, 4, 4, 3), dtype=np.uint8)):
        Image.fromarray(x).resize(size, Image.Resampling.BICUBIC).save(Path(folder, f"{k}.png"))


def two_domains(root="set", **options):
    for seed, domain in enumerate("ab"):
        pictures(f"{root}/{domain}", seed=seed, **options)
    return root


def translator(**settings):
    data = cs.data.image_folder(two_domains(), 16)
    return cs.fit(data, **BRIEFLY, steps=1, tiles=True, **settings)


def test_no_checkpoint_holds_a_pixel_and_an_old_one_loses_its_own_when_it_is_saved():
    old = cs.load(Path(__file__).parent / "stored/format3-translator")
    new = translator()
    pixels = {
        "old": old.networks.pools[0, 0].T,
        "new": cs.data.image_folder("set", 16).tensor("a").movedim(1, 3),
    }
    for name, model in {"old": old, "new": new}.items():
        model.save(name)
        stored = torch.load(f"{name}/checkpoint.pt")
        assert not [
            key for part in ("weights", "averaged", "unsaved") for key in stored[part] if "pools" in key
        ]
        sizes, drawn = stored["averaged"]["palettes"][..., 0], cs.load(name).networks.pool(0)[0].T
        real = pixels[name].flatten(0, -2).float()
        assert sizes[sizes > 0].min() >= 10 and not (drawn[:999, None] == real).all(2).any()
        torch.testing.assert_close(drawn.mean(0), real.mean(0), atol=0.05, rtol=0)


def test_a_slide_whose_pixels_changed_is_not_taken_as_done():
    model = translator(network_share=0)
    Path("slides").mkdir()

    def translated(level):
        x = np.full((64, 64, 3), level, np.uint8)
        with tifffile.TiffWriter("slides/s.ome.tif") as file:
            file.write(x, subifds=1, tile=(32, 32), photometric="rgb")
            file.write(x[::2, ::2], subfiletype=1, tile=(32, 32), photometric="rgb")
        return cs.translate_folder(model, "slides", "a", "b", "out")

    assert translated(50) == translated(50)
    with pytest.raises(FileExistsError, match="is not this translation"):
        translated(150)


@pytest.mark.slow
def test_an_edited_result_survives_the_same_job_and_the_first_seed_translates():
    options = {"seeds": [3, 1], "settings": {"tiles": True, "steps": 1}, **BRIEFLY}
    first = cs.jobs.images(two_domains(), **options)
    assert run_in(first.runs).name == "seed3"
    for name in ("translations/b/a/0.png", "codes.csv", "report.txt"):
        whole = (file := first.folder / name).read_bytes()
        file.write_bytes(whole + b"\n")
        with pytest.raises(FileExistsError, match=f"{name}, which has been edited"):
            cs.jobs.images("set", out=first.folder, **options)
        file.write_bytes(whole)
    assert cs.jobs.images("set", **options).folder == first.folder
    file.write_text("mine")
    assert cs.jobs.images("set", **options).folder != first.folder and file.read_text() == "mine"


def test_a_file_that_another_process_wrote_meanwhile_stays(monkeypatch):
    model, check = translator(), outputs._checked

    def overtaken(*arguments):
        wanted = check(*arguments)
        pictures("out", 1)
        return wanted

    monkeypatch.setattr(outputs, "_checked", overtaken)
    with pytest.raises(FileExistsError, match=r"0\.png exists already"):
        cs.translate_folder(model, "set/b", "b", "a", "out")
    assert Path("out/0.png").read_bytes() == Path("set/a/0.png").read_bytes()


@pytest.mark.parametrize("unused", ["test/a", "train/a/masks", "train/Labels"])
def test_pictures_that_are_not_used_are_named(unused):
    two_domains("set/train"), two_domains("set/val"), pictures(f"set/{unused}", 3)
    with pytest.warns(match=f"3 in {unused}/"):
        assert cs.data.image_folder("set", 16).sizes == {"a": 4, "b": 4}


@pytest.mark.parametrize("link", ["c", "a/away", "a/disk.2024"])
def test_a_link_to_an_absent_disk_is_refused(link):
    Path(two_domains(), link).symlink_to("/absent")
    with pytest.raises(FileNotFoundError, match=f"{link} links to /absent"):
        cs.data.image_folder("set", 16)


def test_a_name_that_no_table_can_hold_is_refused_before_training():
    shutil.copy(f"{two_domains()}/a/0.png", os.fsdecode(b"set/a/\xe9.png"))
    with pytest.raises(ValueError, match="not in UTF-8"):
        cs.jobs.images("set", **BRIEFLY)
    assert not Path("runs").exists()


@pytest.mark.parametrize("names", [["x.jpg", "x.png/y.png"], ["x" * 251 + ".jpg", "x" * 251 + ".bmp"]])
def test_a_result_that_could_not_be_written_is_refused(names):
    with pytest.raises(ValueError, match="could not be written"):
        outputs.result_names([*map(Path, names)])


def test_held_out_copies_are_counted_and_left_out_even_as_larger_jpegs():
    two_domains("set/train", count=8, size=(32, 32))
    for seed, domain in enumerate("ab", 5):
        pictures(f"set/test/{domain}", 3, seed, (32, 32))
        Image.open("set/train/a/1.png").resize((48, 48)).save(f"set/test/{domain}/again.jpg", quality=95)
    with pytest.warns(match="2 held-out pictures are copies"):
        assert cs.data.image_folder("set", 16).unseen().held_out.sizes == {"a": 3, "b": 3}


@pytest.mark.parametrize("seed", [0, 1])
def test_rare_bright_cells_get_the_gain_of_the_others(seed):
    rng = np.random.default_rng(seed)

    def cells(gain, bright):
        levels = np.where(rng.random((60, 1, 4, 4)) < bright, 0.25, rng.uniform(0.02, 0.05, (60, 1, 4, 4)))
        x = np.kron(levels, np.pad(np.ones((6, 6)), 5))
        return torch.tensor(gain * x + rng.normal(-0.98, 0.001, x.shape)).float()

    data = cs.data.Data({"a": (x := cells(1, 0.04)), "b": cells(2, 0.01)})
    y = cs.fit(data, "translator", "quick", steps=1, tiles=True, network_share=0, progress=False).translate(
        x, "a", "b"
    )
    assert ((y + 0.98) / (x + 0.98))[x > -0.8].mean() == pytest.approx(2, abs=0.3)


def rewritten(path):
    save_picture(open_picture(Path(path)), Path("again.tif"), "mark")
    return tifffile.TiffFile("again.tif")


def test_an_imagej_channel_keeps_its_values_and_its_lookup_table():
    x, green = (
        np.arange(256, dtype=np.uint8).reshape(16, 16),
        np.outer([0, 256, 0], np.arange(256)).astype("u2"),
    )
    tifffile.imwrite("in.tif", x, imagej=True, colormap=green)
    with rewritten("in.tif") as file:
        assert np.array_equal(file.asarray(), x) and np.array_equal(file.pages.first.colormap, green)


def test_ome_keeps_its_name_date_and_planes():
    notes = {"Name": "well <B2> µ", "AcquisitionDate": "2024-03-01T10:00:00", "Description": "a & b"}
    notes |= {"axes": "TCYX", "Plane": {"DeltaT": [0.0, 0.1, 5.0, 5.1]}}
    tifffile.imwrite("in.ome.tif", np.ones((2, 2, 16, 16), np.uint16), metadata=notes)
    with tifffile.TiffFile("in.ome.tif") as before, rewritten("in.ome.tif") as after:
        old, new = (tifffile.xml2dict(file.ome_metadata)["OME"]["Image"] for file in (before, after))
    assert old == new and len(new["Pixels"]["Plane"]) == 4


@pytest.mark.parametrize("name", ["t.csv", "t.tsv"])
@pytest.mark.parametrize("text", ["see\r=1+1", "see\n=1+1", "see\r\n=1+1"])
def test_a_line_break_stays_in_its_cell(name, text):
    cs.data.write_table(pd.DataFrame({text: [text], "x": [1]}), name)
    with Path(name).open(newline="") as file:
        assert [*csv.reader(file, delimiter=",\t"["tsv" in name])] == [[text, "x"], [text, "1"]]
