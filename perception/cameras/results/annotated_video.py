"""Writes frames as a video, with their percepts drawn on."""

from collections.abc import Sequence
from fractions import Fraction
from pathlib import Path

import av
from av.container import OutputContainer
from PIL import Image, ImageDraw, ImageFont

from exgate.errors import InputError, Location, RunError
from exgate.perception.cameras.results.wording import describe
from exgate.perception.cameras.timed_frame import TimedFrame
from exgate.perception.percept import Percept

H264 = ("libx264", {"preset": "veryfast", "tune": "zerolatency"})
CODECS = {".mp4": H264, ".mov": H264, ".mkv": H264, ".webm": ("libvpx-vp9", {"deadline": "realtime", "cpu-used": "8"})}
COLOURS = {"seen": "#3ddc5c", "unknown": "#ffb020", "absent": "#ffffff"}
SIDES = (480, 1920)  # a frame's longer side is scaled into this range
MARGIN = 6  # pixels
MILLISECOND = Fraction(1, 1000)
STILL = 1000  # milliseconds for a picture, and between frames whose stamps do not follow each other
LONGEST_GAP = 10_000


class AnnotatedVideo:
    """Frames keep their own spacing in time. The first sets the size, and others are fitted into it.

    Percepts with no box are written in a strip under the frame.
    """

    def __init__(self, path: Path) -> None:
        if path.suffix.lower() not in CODECS:
            raise InputError(f"a video's name ends in one of {', '.join(CODECS)}.", Location(path.name))
        self._path = path
        self._file: OutputContainer | None = None
        self._stamp: int | None = None
        self._time = -STILL

    def add(self, frame: TimedFrame, cues: Sequence[str], percepts: Sequence[Percept]) -> None:
        if self._file is None:
            self._open(frame.picture.shape[1], frame.picture.shape[0], len(cues) + 1)
        stamp = None if frame.stamp is None else round(frame.stamp / 1e6)
        gap = STILL if stamp is None or self._stamp is None else stamp - self._stamp
        self._stamp, self._time = stamp, self._time + (max(gap, 1) if 0 <= gap <= LONGEST_GAP else STILL)
        drawn = av.VideoFrame.from_image(self._draw(frame, percepts))
        drawn.pts, drawn.time_base = self._time, MILLISECOND
        self._encode(drawn)

    def close(self) -> None:
        if self._file:
            self._encode(None)
            self._file.close()

    def _open(self, width: int, height: int, lines: int) -> None:
        longer = max(width, height)
        scale = min(max(longer, SIDES[0]), SIDES[1]) / longer
        self._size = (max(2, round(width * scale / 2) * 2), max(2, round(height * scale / 2) * 2))  # codecs need pairs
        self._line = max(self._size) // 56 * 2
        self._font = ImageFont.load_default(max(self._size) // 36)
        self._file = av.open(f"file:{self._path}", "w")
        codec, options = CODECS[self._path.suffix.lower()]
        stream = self._file.add_stream(codec, rate=30, options=dict(options))
        assert isinstance(stream, av.VideoStream)
        self._canvas = self._size[0], self._size[1] + lines * self._line + MARGIN
        encoder = stream.codec_context
        (encoder.width, encoder.height), encoder.pix_fmt, encoder.time_base = self._canvas, "yuv420p", MILLISECOND
        self._stream = stream

    def _encode(self, frame: av.VideoFrame | None) -> None:
        assert self._file
        try:
            self._file.mux(self._stream.encode(frame))
        except av.FFmpegError as error:
            raise RunError(f"cannot write the video: {error.strerror}.", Location(self._path.name)) from None

    def _draw(self, frame: TimedFrame, percepts: Sequence[Percept]) -> Image.Image:
        picture = Image.fromarray(frame.picture)
        scale = min(self._size[0] / picture.width, self._size[1] / picture.height)
        canvas = Image.new("RGB", self._canvas)
        canvas.paste(picture.resize((max(1, round(picture.width * scale)), max(1, round(picture.height * scale)))))
        pen, line, lines = ImageDraw.Draw(canvas), self._line, 0
        for percept in percepts:
            colour, text = COLOURS[percept.status], describe(percept)
            if percept.box:
                left, top, right, bottom = (edge * scale for edge in percept.box)
                pen.rectangle((left, top, right, bottom), outline=colour, width=3)
                start = max(0, min(left, canvas.width - pen.textlength(text, self._font)))
                corner = (start, top - line if top >= line else min(bottom + 2, self._size[1] - line))
            else:
                corner, lines = (MARGIN, self._size[1] + MARGIN // 2 + lines * line), lines + 1
            pen.text(corner, text, colour, self._font, stroke_width=2, stroke_fill="black")
        return canvas
