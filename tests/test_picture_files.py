"""What goes into a picture's file comes out of it: depth, scale, bands, frames and metadata."""

import subprocess
import sys
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
import torch
from PIL import Image

import csdi_nb as cs
from csdi_nb.apps.pictures.reading import slides
from csdi_nb.apps.pictures.reading.files import open_picture
from csdi_nb.engine.data.images import picture
from csdi_nb.engine.nets.frames import resized

pytestmark = pytest.mark.usefixtures("inside")
RGB, GREY = {"photometric": "rgb"}, {"photometric": "minisblack"}


@pytest.fixture
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def scene(seed, bands=3, size=(24, 32)):
    """Values (H, W, bands) from 0.1 to 0.7."""
    coarse = torch.rand(1, bands, 12, 12, generator=torch.Generator().manual_seed(seed))
    return 0.1 + 0.6 * resized(coarse, size).clamp(0, 1)[0].permute(1, 2, 0).double().numpy()


def trained(save, bands, suffix):
    """A model of files that `save` writes. Its domain b is the same scenes, brighter by 0.2."""
    for domain, shift in {"a": 0, "b": 0.2}.items():
        Path("in", domain).mkdir(parents=True)
        for k in range(4):
            save(Path("in", domain, f"{k}{suffix}"), scene(k, bands) + shift)
    data = cs.data.image_folder("in", 24, square="stretch", cache="cache")
    return cs.fit(data, preset="smoke", steps=1, tiles=True, network_share=0, progress=False)


def tiff(store, **options):
    return lambda path, x: tifffile.imwrite(path, store(x), resolution=(40, 20), resolutionunit=3, **options)


def planes(x):
    return x.transpose(2, 0, 1)


def stack(x):
    return np.stack([planes(x), planes(x[::-1])] * 2)


def with_band(x):
    return np.dstack([255 * x, np.arange(768).reshape(24, 32) % 256]).round().astype("u1")


IMAGEJ = {"imagej": True, "metadata": {"axes": "ZCYX", "spacing": 2.5, "unit": "um"}}
OME = {"ome": True, "metadata": {"axes": "CYX", "PhysicalSizeX": 0.25, "Channel": {"Name": [*"abcd"]}}}
TIFFS = {  # bands, the stored values that a range of 1 spans, and how to save
    "twelve bits": (1, 4000, tiff(lambda x: (4000 * x[..., 0]).astype("u2"))),
    "a narrow band": (1, 400, tiff(lambda x: (29300 + 400 * x[..., 0]).astype("u2"), compression="lzw")),
    "signed": (1, 2000, tiff(lambda x: (2000 * x[..., 0] - 1000).astype("i2"), byteorder=">")),
    "32 bits": (1, 1e6, tiff(lambda x: (1e6 * x[..., 0]).astype("u4"))),
    "float colour": (3, 1, tiff(lambda x: x.astype("f4"), **RGB)),
    "small floats": (1, 1e-3, tiff(lambda x: 1e-3 * x[..., 0] - 5e-4)),
    "colour in planes": (3, 6e4, tiff(lambda x: planes(6e4 * x).astype("u2"), planarconfig=2, **RGB)),
    "white as zero": (1, 255, tiff(lambda x: (255 - 255 * x[..., 0]).astype("u1"), photometric="miniswhite")),
    "a fourth band": (3, 255, tiff(with_band, extrasamples=[0], **RGB)),
    "six bands": (6, 4000, tiff(lambda x: (4000 * x).astype("u2"), planarconfig=1, **GREY)),
    "slices": (1, 255, tiff(lambda x: (255 * stack(x)[:, 0]).astype("u1"), metadata=None, **GREY)),
    "a hyperstack": (2, 4000, tiff(lambda x: (4000 * stack(x)).astype("u2"), **IMAGEJ)),
    "OME channels": (4, 255, tiff(lambda x: planes(255 * x).astype("u1"), **OME, **GREY)),
}


def described(path):
    with tifffile.TiffFile(path) as file:
        page, series = file.pages.first, file.series[0]
        tags = page.resolution, page.resolutionunit, page.photometric, page.extrasamples
        ome = [text in (file.ome_metadata or "") for text in ('PhysicalSizeX="0.25"', 'Name="d"')]
        return series.shape, series.dtype, series.axes, tags, ome, file.imagej_metadata


@pytest.mark.parametrize("kind", TIFFS)
def test_a_tiff_comes_back_translated_in_its_own_form(kind):
    bands, span, save = TIFFS[kind]
    model = trained(save, bands, ".tif")
    result = cs.translate_folder(model, "in/a", "a", "b", "out")[0]
    assert model.shape[0] == (3 if bands == 1 else bands) and result.name == "0.tif"
    assert described(result) == described("in/a/0.tif")
    made, wanted = (tifffile.imread(path).astype(float) for path in (result, "in/b/0.tif"))
    assert np.abs(made - wanted).mean() < 0.02 * span
    assert len(np.unique(made)) > 0.7 * len(np.unique(wanted))


@pytest.mark.parametrize(("dtype", "odd"), [("u2", 65000), ("f4", 1e9), ("f4", np.nan)])
def test_a_hot_or_missing_pixel_stays_and_moves_no_other(dtype, odd):
    def save(path, x):
        (values := (900 * x[..., 0]).astype(dtype))[5, 5] = odd
        tifffile.imwrite(path, values)

    made = tifffile.imread(cs.translate_folder(trained(save, 1, ".tif"), "in/a", "a", "b", "out")[0])
    np.testing.assert_equal(made[5, 5], np.array(odd, dtype))
    assert np.nanmean(np.abs(made - tifffile.imread("in/b/0.tif").astype(float))) < 20


@pytest.mark.parametrize(("bands", "dtype"), [(1, "u1"), (3, "u1"), (1, "u2"), (3, "u2")])
def test_a_png_keeps_its_depth_its_alpha_and_the_colour_under_it(bands, dtype):
    most = np.iinfo(dtype).max

    def save(path, x, alpha=()):
        values = np.dstack([most * x, *alpha]).astype(dtype)
        path.write_bytes(imagecodecs.png_encode(values.squeeze().copy()))

    model, alpha = trained(save, bands, ".png"), np.resize([most] * 24 + [0.9 * most] * 4 + [0] * 4, (24, 32))
    save(Path("in/a/0.png"), scene(0, bands), [alpha])
    made = imagecodecs.imread(cs.translate_folder(model, "in/a", "a", "b", "out")[0])
    assert (made.dtype, made.shape[2]) == (dtype, bands + 1) and (made[..., -1] == alpha.astype(dtype)).all()
    assert np.abs(made[..., :-1] / most - scene(0, bands) - 0.2)[:, :28].mean() < 0.03


@pytest.fixture
def model():
    return trained(lambda path, x: Image.fromarray((255 * x).astype("u1")).save(path), 3, ".png")


def test_resolution_frames_and_alpha_survive_other_formats_and_pillow(model):
    first, *rest = (Image.open(f"in/a/{k}.png") for k in range(4))
    Path("new").mkdir()
    first.save("new/a.jpg", dpi=(300, 150))
    first.save("new/b.gif", save_all=True, append_images=rest, duration=70)
    photo, film = map(Image.open, cs.translate_folder(model, "new", "a", "b", "out"))
    assert np.allclose(photo.info["dpi"], (300, 150), atol=0.1)
    assert (film.n_frames, film.info["duration"]) == (4, 70)
    first.putalpha(200)
    assert model.translate(first, "a", "b").getextrema()[3] == (200, 200)
    deep = Image.fromarray((6e4 * scene(0)[..., 0]).astype("u2"))
    assert model.translate(deep, "a", "b").mode == "I;16"


@pytest.mark.parametrize(
    ("values", "options", "cause"),
    [
        (np.full((8, 8), 4000, "u2"), {}, "white is 65535 for this model"),
        (np.full((8, 8), 200, "f4"), {}, "far outside the scale of 0 to 1"),
        (np.ones((5, 8, 8), "u1"), {"metadata": {"axes": "CYX"}}, "5 channels, and not 3"),
        (np.ones((3, 8, 9), "u1"), GREY, "channels or slices"),
    ],
)
def test_a_file_that_does_not_suit_the_model_is_refused_before_any_is_written(model, values, options, cause):
    tifffile.imwrite("in/a/z.tif", values, **options)
    with pytest.raises(ValueError, match=cause):
        cs.translate_folder(model, "in/a", "a", "b", "out")
    assert not Path("out").exists()


def test_floats_from_zero_to_one_are_refused_and_pale_pictures_are_not(model):
    x = torch.tensor(planes(scene(0))[None]).float()
    pale = (255 * (x / 2 + 0.5)).round()
    for wrong in (x, x.numpy(), pale / 255):
        with pytest.raises(ValueError, match=r"in \[0, 1\]"):
            model.translate(wrong, "a", "b")
        with pytest.raises(ValueError, match=r"in \[0, 1\]"):
            cs.data.Data({"a": wrong})
    assert torch.equal(model.translate(pale / 127.5 - 1, "a", "b"), model.translate(pale.byte(), "a", "b"))


@pytest.mark.parametrize(
    ("bands", "options"), [(3, RGB | {"compression": "jpeg"}), (3, RGB), (4, OME | GREY), (1, GREY)]
)
def test_a_pyramid_is_translated_as_its_pixels_are_and_is_written_as_one(bands, options):
    def save(path, x, levels=1):
        with tifffile.TiffWriter(path, ome="ome" in options) as file:
            for k in range(levels):
                values = (255 * x[:: 2**k, :: 2**k]).astype("u1")
                form = {"subifds": levels - 1 or None} if "ome" in options and not k else {"metadata": None}
                form = {key: options[key] for key in options.keys() - {"ome"}} | form
                stored = planes(values) if bands == 4 else values.squeeze()
                file.write(stored, tile=(64, 48), subfiletype=int(k > 0), resolution=(4, 4), **form)

    model, x = trained(save, bands, ".tif"), scene(7, bands, (100, 1100))
    Path("new").mkdir()
    save("new/flat.tif", x)
    save("new/slide.tif", x, levels=2)
    flat, slide = cs.translate_folder(model, "new", "a", "b", "out")
    assert isinstance(open_picture(Path("new/slide.tif")).values, slides.Slide)
    with tifffile.TiffFile(slide) as file:
        levels = [level.asarray().astype(float) for level in file.series[0].levels]
    assert len(levels) == 3 and abs(levels[2].mean() - levels[0].mean()) < 1
    assert np.abs(levels[0] - tifffile.imread(flat)).mean() < (2 if "compression" in options else 1e-9)
    assert described(slide)[:3] == described("new/slide.tif")[:3] and described(slide)[3][0] == (4, 4)
    assert sorted(Path("out").iterdir()) == [flat, slide]


def test_a_picture_past_a_limit_is_refused_from_its_header(model, monkeypatch):
    monkeypatch.setattr(picture, "MOST_BYTES", 10_000)
    monkeypatch.setattr(slides, "LONGEST_SIDE", 500)
    monkeypatch.setattr(tifffile.TiffPageSeries, "asarray", None)
    tifffile.imwrite("in/a/stack.tif", shape=(5, 60, 60), dtype="u1")
    with tifffile.TiffWriter("in/a/slide.tif") as file:
        for k in (1, 2):
            file.write(np.ones((64 // k, 640 // k), "u1"), tile=(32, 32), subfiletype=k - 1, metadata=None)
    with pytest.raises(ValueError, match=r"(?s)limit is 500 a side.*Split the stack"):
        cs.translate_folder(model, "in/a", "a", "b", "out")


def test_pngs_need_no_tiff_codec(model):
    model.save("run")
    code = (
        "import sys, csdi_nb as cs; cs.data.image_folder('in', 8, cache='other'); "
        "cs.translate_folder(cs.load('run'), 'in/a', 'a', 'b', 'out'); "
        "sys.exit(' '.join({'tifffile', 'imagecodecs'} & sys.modules.keys()) or None)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


# A folder that takes long


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def test_an_interrupted_folder_is_finished_as_if_it_had_not_been(model, monkeypatch):
    from csdi_nb.apps.pictures import outputs

    def dying(made, path, mark, new, save=outputs.save_picture):
        if path.name == "2.png":
            Path("out/.partial-killed").mkdir()
            Path("out/.partial-killed/2.png").write_text("half")
            raise KeyboardInterrupt
        save(made, path, mark, new)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(outputs, "save_picture", dying)
        cs.translate_folder(model, "in/a", "a", "b", "out", seed=3)
    written = Path("out/0.png").stat().st_mtime_ns
    for out in ("out", "whole"):
        cs.translate_folder(model, "in/a", "a", "b", out, seed=3)
    assert contents("out") == contents("whole") and Path("out/0.png").stat().st_mtime_ns == written
    for folder, seed in [("in/a", 4), ("in/b", 3)]:
        with pytest.raises(FileExistsError, match="is not this translation"):
            cs.translate_folder(model, folder, "a", "b", "out", seed=seed)


def test_processes_share_the_files_and_the_first_does_what_is_left(model, monkeypatch):
    from types import SimpleNamespace

    from csdi_nb.apps.pictures import outputs

    cs.translate_folder(model, "in/a", "a", "b", "whole")
    monkeypatch.setattr(outputs, "PATIENCE", 0)
    for rank, names in [(1, "1"), (0, "0123")]:  # the third never starts
        group = SimpleNamespace(rank=rank, size=3, leads=rank == 0)
        monkeypatch.setattr(outputs, "ProcessGroup", lambda group=group: group)
        cs.translate_folder(model, "in/a", "a", "b", "out")
        assert sorted(contents("out")) == [f"{k}.png" for k in names]
    assert contents("out") == contents("whole")
