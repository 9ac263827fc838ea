import itertools
import logging
import wave

import av
import numpy as np
import pytest
from PIL import Image

from tests.support.videos import decode_all, make_video, picture, remux, set_display_matrix
from vqa_harness.core.errors import InputError
from vqa_harness.media.decoding import seeking, whole
from vqa_harness.media.frames import sample_frames, video_size

UNEVEN_MS = list(itertools.accumulate([0, *[40, 10, 700, 33, 120] * 6]))


def x264(settings):
    return {"options": {"x264-params": f"keyint=12:b-adapt=0:scenecut=0:{settings}"}}


def x265(settings):
    params = f"keyint=12:b-adapt=0:scenecut=0:log-level=none:{settings}"
    return {"codec": "libx265", "options": {"x265-params": params}}


SEEKABLE = {
    "b-frames.mp4": {},
    "b-frames.mkv": {},
    "b-frames.ts": {},
    "b-frames.flv": {},
    "no-b-frames.avi": x264("bframes=0"),
    "open-gop.mp4": x264("open-gop=1"),
    "intra-refresh.mp4": x264("intra-refresh=1:bframes=0"),
    "slices.mp4": x264("slices=3"),
    "uneven.mp4": {"times_ms": UNEVEN_MS},
    "uneven.mkv": {"times_ms": UNEVEN_MS},
    "no-count.mp4": {"container_options": {"movflags": "frag_keyframe+empty_moov"}},
    "no-index.mkv": {"container_options": {"live": "1"}},
    "odd-size.mp4": {"size": (65, 47)},
    "ten-bits.mp4": {"pix_fmt": "yuv420p10le"},
    "hevc-open-gop.mp4": x265("open-gop=1"),
    "hevc-closed-gop.ts": x265("open-gop=0"),
    "hevc-layers.mp4": x265("temporal-layers=3"),
    "vp9.webm": {"codec": "libvpx-vp9", "options": {"g": "12", "cpu-used": "5"}},
    "av1.mp4": {"codec": "libsvtav1", "size": (64, 64), "options": {"g": "12"}},
    "mpeg4.mp4": {"codec": "mpeg4", "options": {"bf": "2"}},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}
NOT_SEEKABLE = {
    "b-frames.avi": {},
    "raw.h264": {},
    "raw.hevc": x265("open-gop=1"),
    "interlaced.mp4": x264("interlaced=1"),
    "vp8.webm": {"codec": "libvpx"},
    "mpeg2.mpg": {"codec": "mpeg2video", "fps": 25, "options": {"bf": "2"}},
    "animation.gif": {"codec": "gif", "pix_fmt": "rgb8"},
}


def positions(total, count):
    return np.linspace(0, total - 1, min(count, total)).astype(int)


def assert_as_full_decode(path, times=None):
    decoded = decode_all(path)
    times = times or [time - decoded[0][1] for _, time in decoded]
    assert len(times) == len(decoded)
    for count in (1, 2, 5, 13, 100):
        frames = sample_frames(path, count)
        wanted = positions(len(decoded), count)
        assert [frame.image for frame in frames] == [decoded[at][0] for at in wanted]
        assert [frame.time for frame in frames] == pytest.approx([times[at] for at in wanted])


def steady(frames, fps=10):
    return [number / fps for number in range(frames)]


def prefixed(keyframe, units):
    packet = av.Packet(units + bytes(keyframe))
    packet.pts, packet.dts, packet.time_base = keyframe.pts, keyframe.dts, keyframe.time_base
    packet.is_keyframe = True
    return packet


@pytest.fixture
def clip(tmp_path):
    return make_video(tmp_path / "clip.mp4", frames=40)


@pytest.mark.parametrize("name", SEEKABLE | NOT_SEEKABLE)
def test_frames_are_those_of_a_full_decode(tmp_path, caplog, name):
    caplog.set_level(logging.DEBUG, "vqa_harness")
    settings = (SEEKABLE | NOT_SEEKABLE)[name]
    path = make_video(tmp_path / name, frames=31, **settings)
    uneven = [time / 1000 for time in settings.get("times_ms", [])]
    assert_as_full_decode(path, uneven or steady(31, settings.get("fps", 10)))
    assert ("Decoding all" in caplog.text) == (name in NOT_SEEKABLE)
    assert "cut off" not in caplog.text


def test_the_default_is_32_frames_at_truncated_positions(clip):
    numbers = [round(frame.time * 10) for frame in sample_frames(str(clip))]
    assert numbers == [step * 39 // 31 for step in range(32)]


def test_a_video_of_one_frame_gives_it(tmp_path):
    [frame] = sample_frames(make_video(tmp_path / "still.mp4", frames=1))
    assert (frame.time, frame.image.mode, frame.image.size) == (0, "RGB", (64, 48))


def trimmed_by_edit_list(packets):
    for packet in packets:
        shift = int(0.55 / packet.time_base)
        packet.pts, packet.dts = packet.pts - shift, packet.dts - shift
    return packets


def from_second_keyframe(packets):
    return packets[[n for n, packet in enumerate(packets) if packet.is_keyframe][1] :]


def all_marked_as_keyframes(packets):
    for packet in packets:
        packet.is_keyframe = True
    return packets


EDITS = {
    "edit list": trimmed_by_edit_list,
    "begins between keyframes": lambda packets: packets[3:],
    "begins at a later keyframe": from_second_keyframe,
    "lost frame": lambda packets: packets[:21] + packets[22:],
    "false keyframes": all_marked_as_keyframes,
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", ["b-frames.mp4", "open-gop.mp4", "hevc-open-gop.mp4"])
def test_an_edited_video_gives_the_frames_of_a_full_decode(tmp_path, name, edit):
    source = make_video(tmp_path / name, frames=50, **SEEKABLE[name])
    assert_as_full_decode(remux(source, tmp_path / "edited.mp4", EDITS[edit]))


def test_times_in_decoding_order_do_not_shuffle_the_frames(tmp_path, clip):
    def without_reordering(packets):
        for packet in packets:
            packet.pts = packet.dts = packet.dts + int(1 / packet.time_base)
        return packets

    assert_as_full_decode(remux(clip, tmp_path / "flat.mp4", without_reordering), steady(40))


def test_frames_that_share_a_time_are_all_counted(tmp_path):
    def in_pairs(packets):
        for first, second in zip(packets[::2], packets[1::2], strict=True):
            second.pts = second.dts = first.pts
        return packets

    source = make_video(tmp_path / "source.mkv", **x264("bframes=0"))
    times = [number // 2 / 5 for number in range(20)]
    assert_as_full_decode(remux(source, tmp_path / "pairs.mkv", in_pairs), times)


def test_a_packet_without_a_picture_is_not_counted(tmp_path):
    def with_filler(packets):
        filler = av.Packet(b"\0\0\0\3\x0c\xff\x80")
        filler.pts = filler.dts = packets[17].pts + 1
        filler.time_base = packets[17].time_base
        return [*packets[:18], filler, *packets[18:]]

    source = make_video(tmp_path / "source.mp4", frames=40, **x264("bframes=0"))
    assert_as_full_decode(remux(source, tmp_path / "filled.mp4", with_filler), steady(40))


def test_time_goes_on_where_joined_recordings_restart_the_clock(tmp_path):
    path = make_video(tmp_path / "joined.ts")
    path.write_bytes(path.read_bytes() * 2)
    assert_as_full_decode(path, steady(40))


@pytest.mark.parametrize("size", [(64, 48), (96, 64)])
def test_settings_that_are_announced_once_hold_for_later_keyframes(tmp_path, size):
    def announced_once(packets):
        with av.open(str(second)) as container:
            settings = container.streams.video[0].codec_context.extradata
            later = [packet for packet in container.demux() if packet.size]
        # The avcC box holds one SPS and one PPS, each after a length of two bytes.
        sps_end = 8 + int.from_bytes(settings[6:8])
        pps_end = sps_end + 3 + int.from_bytes(settings[sps_end + 1 : sps_end + 3])
        units = b"\0\0" + settings[6:sps_end] + b"\0\0" + settings[sps_end + 1 : pps_end]
        for packet in (joined := [prefixed(later[0], units), *later[1:]]):
            shift = int(2 / packet.time_base)
            packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
        return packets + joined

    second = make_video(tmp_path / "second.mp4", size=size, **x264("chroma-qp-offset=8"))
    path = remux(make_video(tmp_path / "first.mp4"), tmp_path / "joined.mp4", announced_once)
    assert [frame.image.size for frame in sample_frames(path, 2)] == [(64, 48), size]
    assert_as_full_decode(path, steady(40))


@pytest.mark.parametrize("claimed", [0, 7, 5000])
def test_a_wrong_frame_count_is_not_believed(tmp_path, claimed):
    path = make_video(tmp_path / "clip.ivf", **SEEKABLE["vp9.webm"])
    data = path.read_bytes()
    path.write_bytes(data[:24] + claimed.to_bytes(4, "little") + data[28:])
    with av.open(str(path)) as container:
        assert container.streams.video[0].frames == claimed
    assert_as_full_decode(path, steady(20))


@pytest.mark.parametrize("damage", ["cut off", "zeroed"])
def test_a_damaged_video_gives_what_decodes_and_a_warning(tmp_path, caplog, damage):
    path = make_video(tmp_path / "clip.mp4", frames=40, container_options={"movflags": "faststart"})
    with av.open(str(path)) as container:
        packet = list(container.demux())[20]
    data = path.read_bytes()
    rest = b"" if damage == "cut off" else bytes(packet.size - 2) + data[packet.pos + packet.size :]
    path.write_bytes(data[: packet.pos + 2] + rest)
    assert len(decode_all(path)) < 40
    assert_as_full_decode(path)
    assert "clip.mp4 is damaged or cut off" in caplog.text


@pytest.mark.parametrize("cores", [1, 8])
def test_the_number_of_cores_does_not_matter(clip, monkeypatch, cores):
    monkeypatch.setattr(seeking, "cores", lambda: cores)
    assert_as_full_decode(clip)


@pytest.mark.parametrize("name", ["clip.mp4", "clip.h264"])
def test_only_the_sampled_frames_become_pictures(tmp_path, monkeypatch, name):
    made = []
    for module in (seeking, whole):
        monkeypatch.setattr(module, "upright_image", lambda *arguments: made.append(arguments))
    sample_frames(make_video(tmp_path / name, frames=40), 3)
    assert len(made) == 3


@pytest.mark.parametrize("settings", [{}, x264("interlaced=1")], ids=["seeking", "whole"])
@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((1, 0, 0, 1), lambda pixels: pixels),
        ((0, 1, -1, 0), lambda pixels: np.rot90(pixels, -1)),  # a phone held upright
        ((-1, 0, 0, -1), lambda pixels: np.rot90(pixels, 2)),
        ((0, -1, 1, 0), np.rot90),
        ((-1, 0, 0, 1), np.fliplr),
        ((1, 0, 0, -1), np.flipud),
        ((0, 1, 1, 0), lambda pixels: pixels.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda pixels: np.rot90(pixels, 2).swapaxes(0, 1)),
    ],
)
def test_frames_are_turned_and_mirrored_as_a_player_shows_them(tmp_path, matrix, shown, settings):
    path = make_video(tmp_path / "phone.mp4", frames=10, **settings)
    expected = [shown(np.asarray(image)) for image, _ in decode_all(path)]
    set_display_matrix(path, *matrix)
    assert np.array_equal([frame.image for frame in sample_frames(path)], expected)
    assert video_size(path) == expected[0].shape[1::-1]


def test_rotation_holds_beside_side_data_that_pyav_cannot_name(tmp_path, clip):
    def with_lcevc_message(packets):
        message = bytes.fromhex("06 04 08 b4005000 01020304 80")
        return [prefixed(packets[0], len(message).to_bytes(4) + message), *packets[1:]]

    path = remux(clip, tmp_path / "enhanced.mp4", with_lcevc_message)
    expected = np.rot90(np.asarray(decode_all(path)[0][0]), -1)
    assert np.array_equal(sample_frames(set_display_matrix(path, 0, 1, -1, 0))[0].image, expected)


@pytest.mark.parametrize("count", [0, -1, 2.5, "8", True, None])
def test_a_count_that_is_no_positive_whole_number_is_refused(clip, count):
    with pytest.raises(InputError, match="whole number of at least 1"):
        sample_frames(clip, count)


def write_wave(path):
    with wave.open(str(path), "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(bytes(16000))


def write_song(path, cover=False):
    with av.open(str(path), "w") as container:
        sound = container.add_stream("aac", 8000, layout="mono")
        if cover:
            art = container.add_stream("mjpeg")
            art.width, art.height, art.pix_fmt = 64, 48, "yuvj420p"
            art.disposition = av.stream.Disposition.attached_pic.value
            container.mux(art.encode(av.VideoFrame.from_ndarray(picture(0, (64, 48)))))
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 1024), np.float32), "fltp", "mono")
        silence.sample_rate = 8000
        container.mux(sound.encode(silence) + sound.encode(None))
    with av.open(str(path)) as container:
        assert len(container.streams.video) == cover


NO_VIDEO = {
    "missing": lambda path: None,
    "folder": lambda path: path.mkdir(),
    "empty": lambda path: path.touch(),
    "text": lambda path: path.write_text("version 1\nsize 12345\n" * 50),
    "picture": lambda path: Image.new("RGB", (8, 8)).save(path, "PNG"),
    "wave": write_wave,
    "sound": write_song,
    "cover art": lambda path: write_song(path, cover=True),
    "no index": lambda path: path.write_bytes(make_video(path).read_bytes()[:2000]),
}


@pytest.mark.parametrize("kind", NO_VIDEO)
@pytest.mark.parametrize("read", [sample_frames, video_size])
def test_a_file_without_video_is_named(tmp_path, kind, read):
    NO_VIDEO[kind](path := tmp_path / "lecture.mp4")
    with pytest.raises(InputError, match=r"lecture\.mp4"):
        read(path)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.m3u8", "#EXTM3U\n#EXT-X-TARGETDURATION:2\n#EXTINF:2,\nother.ts\n#EXT-X-ENDLIST\n"),
        ("list.mp4", "ffconcat version 1.0\nfile other.ts\n"),
    ],
)
def test_a_playlist_is_not_followed_to_another_file(tmp_path, name, text):
    make_video(tmp_path / "other.ts")
    (path := tmp_path / name).write_text(text)
    assert len(decode_all(path)) == 20
    with pytest.raises(InputError, match="holds no video"):
        sample_frames(path)


@pytest.mark.parametrize("name", ["concat:other.mp4", "100%d é?#.mp4"])
def test_a_name_is_a_file_and_never_a_protocol(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    make_video(tmp_path / "other.mp4", frames=3)
    make_video(tmp_path / "own.mp4", frames=5).rename(tmp_path / name)
    assert len(sample_frames(name)) == 5


@pytest.mark.parametrize("read", [sample_frames, video_size])
def test_frames_above_the_pixel_limit_are_refused(tmp_path, read):
    (path := tmp_path / "wall.y4m").write_text("YUV4MPEG2 W10002 H10000 F1:1 C420jpeg\nFRAME\n")
    with pytest.raises(InputError, match=r"wall\.y4m has frames of 10002×10000, above the limit"):
        read(path)
