"""What a packet's first bytes say of its frame.

A container's packet need not be a frame, and what it marks as a keyframe need not be a place from
which decoding gives the right pixels. The codec's own headers settle both.
"""

import enum
import re
from collections.abc import Callable, Iterator

from av.video.codeccontext import VideoCodecContext


class UnprovenError(Exception):
    """Seeking might not give the frames of a full decode."""


class Role(enum.Enum):
    START = enum.auto()  # decoding from here is right for every frame shown from here on
    NEEDED = enum.auto()  # other frames may be predicted from it
    DISPOSABLE = enum.auto()


RoleReader = Callable[[memoryview, bool], Role]

_NOT_ONE_FRAME = "a packet is not exactly one frame"
_START_CODE = re.compile(b"\0\0\1")
_UNIT_HEAD_BYTES = 3

# NAL unit types: ITU-T H.264 and H.265, table 7-1 of each.
_H264_SLICE, _H264_IDR = 1, 5
_H264_PARAMETER_SETS = frozenset({7, 8})
_HEVC_LAST_SLICE = 21
_HEVC_NON_REFERENCE = frozenset(range(0, 16, 2))
_HEVC_RANDOM_ACCESS = frozenset({19, 20, 21})
_HEVC_SPLICES = frozenset({16, 17, 18, 36, 37})  # frames that follow these may be dropped
_HEVC_SPS, _HEVC_PPS = 33, 34

_MPEG4_FRAME_CODE = re.compile(b"\0\0\1\xb6")
_MPEG4_MAX_UNCODED_BYTES = 6  # after the code, in a frame that only says "no change"


def role_reader(decoder: VideoCodecContext) -> RoleReader:
    """A function of a packet's bytes and keyframe flag, to be called on each packet in turn."""
    codec = decoder.codec.canonical_name
    if codec == "h264":
        return _H264(decoder.extradata or b"")
    if codec == "hevc":
        return _Hevc(decoder.extradata or b"")
    if codec == "vp9":
        return _vp9_role
    if codec == "mpeg4":
        return _mpeg4_role
    # An AV1 packet is a temporal unit, which shows exactly one frame.
    if codec in ("av1", "mjpeg", "prores"):
        return lambda _, is_keyframe: _flagged(is_keyframe)
    raise UnprovenError(f"a packet of {codec} need not be one frame")


def _flagged(is_keyframe: bool) -> Role:
    return Role.START if is_keyframe else Role.NEEDED


class _NalUnits:
    """The units that H.264 and HEVC packets are made of."""

    def __init__(self, extradata: bytes, length_size_at: int) -> None:
        # MP4 and Matroska put a length before each unit; other containers put a start code.
        has_lengths = len(extradata) > length_size_at and extradata[0] == 1
        self._length_bytes = (extradata[length_size_at] & 3) + 1 if has_lengths else 0
        self._first_sets: set[int] | None = None

    def heads(self, data: memoryview) -> Iterator[bytes]:
        if not self._length_bytes:
            for code in _START_CODE.finditer(data):
                yield _head(data[code.end() :])
            return
        end = 0
        while end < len(data):
            start = end + self._length_bytes
            end = start + int.from_bytes(data[end:start])
            if not start < end <= len(data):
                raise UnprovenError("a packet is damaged")
            yield _head(data[start:end])

    def stands_alone(self, parameter_sets: set[int]) -> bool:
        """Whether a packet repeats every kind of parameter set that the first one carried."""
        if self._first_sets is None:
            self._first_sets = parameter_sets
        # A decoder that has met a new kind would still use it after seeking back.
        if parameter_sets - self._first_sets:
            raise UnprovenError("the decoder's settings change on the way")
        return parameter_sets == self._first_sets


def _head(unit: memoryview) -> bytes:
    return bytes(unit[:_UNIT_HEAD_BYTES]).ljust(_UNIT_HEAD_BYTES, b"\0")


class _H264:
    def __init__(self, extradata: bytes) -> None:
        self._units = _NalUnits(extradata, length_size_at=4)

    def __call__(self, data: memoryview, is_keyframe: bool) -> Role:
        pictures = []
        kinds = set()
        for head in self._units.heads(data):
            kind = head[0] & 0x1F
            kinds.add(kind)
            if kind in (_H264_SLICE, _H264_IDR) and head[1] & 0x80:  # first_mb_in_slice is 0
                pictures.append(head)
        if len(pictures) != 1:
            raise UnprovenError(_NOT_ONE_FRAME)
        stands_alone = self._units.stands_alone(kinds & _H264_PARAMETER_SETS)
        # The keyframe of an open GOP is no IDR picture, and promises only near-right pixels.
        if _H264_IDR in kinds and stands_alone:
            return _flagged(is_keyframe)
        return Role.NEEDED if pictures[0][0] & 0x60 else Role.DISPOSABLE  # nal_ref_idc


class _Hevc:
    def __init__(self, extradata: bytes) -> None:
        self._units = _NalUnits(extradata, length_size_at=21)
        # numTemporalLayers, where the container holds the parameter sets
        self._has_sub_layers = extradata[:1] == b"\1" and sum(extradata[21:22]) >> 3 & 7 != 1

    def __call__(self, data: memoryview, is_keyframe: bool) -> Role:
        pictures = []
        kinds = set()
        for head in self._units.heads(data):
            if head[0] & 1 or head[1] >> 3:  # nuh_layer_id: alpha, or a second view
                continue
            kind = head[0] >> 1 & 0x3F
            kinds.add(kind)
            if kind == _HEVC_SPS and head[2] & 0x0E:  # sps_max_sub_layers_minus1
                self._has_sub_layers = True
            if kind <= _HEVC_LAST_SLICE and head[2] & 0x80:  # first_slice_segment_in_pic_flag
                pictures.append((kind, head))
        if len(pictures) != 1:
            raise UnprovenError(_NOT_ONE_FRAME)
        [(kind, head)] = pictures
        drops_earlier = kind in _HEVC_RANDOM_ACCESS and head[2] & 0x40  # no_output_of_prior_pics
        if drops_earlier or kinds & _HEVC_SPLICES:
            raise UnprovenError("it is spliced")
        stands_alone = self._units.stands_alone(kinds & {_HEVC_SPS, _HEVC_PPS})
        if kind in _HEVC_RANDOM_ACCESS and stands_alone:
            return _flagged(is_keyframe)
        # "Non-reference" holds within a temporal sub-layer only: a higher one may use the frame.
        is_disposable = kind in _HEVC_NON_REFERENCE and not self._has_sub_layers
        return Role.DISPOSABLE if is_disposable else Role.NEEDED


def _vp9_role(data: memoryview, is_keyframe: bool) -> Role:
    # The first byte: frame_marker, profile, show_existing_frame, frame_type, show_frame.
    flags = data[0] << 1 if data[0] & 0x30 == 0x30 else data[0]  # profile 3 has a reserved bit
    is_superframe = data[-1] & 0xE0 == 0xC0  # hidden frames, bundled with one that is shown
    if data[0] >> 6 != 2 or not (flags & 0b1010 or is_superframe):
        raise UnprovenError(_NOT_ONE_FRAME)
    return _flagged(is_keyframe and not flags & 0b1100)


def _mpeg4_role(data: memoryview, is_keyframe: bool) -> Role:
    starts = [code.end() for code in _MPEG4_FRAME_CODE.finditer(data)]
    if len(starts) != 1 or len(data) - starts[0] <= _MPEG4_MAX_UNCODED_BYTES:
        raise UnprovenError(_NOT_ONE_FRAME)
    return _flagged(is_keyframe and data[starts[0]] >> 6 == 0)  # vop_coding_type: intra
