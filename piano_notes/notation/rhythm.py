"""Find the bars and beats of a performance, and where each note falls in them.

A hidden Markov model follows the player. Its state is a place in the bar and a tempo, and it steps from one strike to
the next.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from piano_notes.chords import strikes
from piano_notes.notes import Note
from shared.errors import InputError

TICKS = 12  # in a beat
TEMPI = (20, 400)  # beats a minute that a user may name
_GUESSED = {"4/4": 0.0, "3/4": -1.5, "6/8": -1.5}  # with the log of how common each is
_USUAL_TEMPO, _TEMPO_STEP = 100.0, 0.04
_OPENING = 120  # strikes that decide the metre and the tempo
_JITTER, _UNEVENNESS = 0.022, 0.07  # how far a gap strays: in seconds, and as a share of itself
# From each place in a beat, in ticks, to the next strike: the chance of each later place, then of the next beat.
_SIMPLE = {
    0: {3: 0.15, 4: 0.025, 6: 0.33, 8: 0.002, 9: 0.03, 12: 0.463},
    3: {6: 0.88, 9: 0.04, 12: 0.08},
    4: {8: 0.93, 12: 0.07},
    6: {9: 0.3, 12: 0.7},
    8: {12: 1.0},
    9: {12: 1.0},
}
_COMPOUND = {
    0: {2: 0.1, 4: 0.4, 6: 0.04, 8: 0.2, 12: 0.26},
    2: {4: 0.95, 12: 0.05},
    4: {6: 0.2, 8: 0.75, 12: 0.05},
    6: {8: 0.95, 12: 0.05},
    8: {10: 0.25, 12: 0.75},
    10: {12: 1.0},
}


@dataclass(frozen=True)
class Metre:
    """A time signature. The beat of 6/8, 9/8 and 12/8 is a dotted quarter."""

    count: int
    unit: int

    @classmethod
    def parse(cls, text: str) -> "Metre":
        count, _, unit = text.partition("/")
        if count not in map(str, range(2, 13)) or unit not in ("2", "4", "8"):
            raise InputError(f"time signature {text}: expected 2 to 12 over 2, 4 or 8, as in 3/4")
        return cls(int(count), int(unit))

    @property
    def compound(self) -> bool:
        return self.count in (6, 9, 12)

    @property
    def beats(self) -> int:
        return self.count // 3 if self.compound else self.count

    @property
    def quarters(self) -> float:
        """In one beat."""
        return self.count * 4 / self.unit / self.beats

    def __str__(self) -> str:
        return f"{self.count}/{self.unit}"


@dataclass(frozen=True)
class Rhythm:
    """Each strike's notes, its time, and its place in ticks from the first bar line. Strikes may share a place."""

    metre: Metre
    tempo: float  # beats a minute, in the main
    groups: list[list[Note]]
    times: np.ndarray
    places: np.ndarray

    def place_of(self, seconds: np.ndarray) -> np.ndarray:
        ticks, first = np.unique(self.places, return_index=True)
        return _follow(seconds, self.times[first], ticks, self.tempo * TICKS / 60)

    def time_of(self, places: np.ndarray) -> np.ndarray:
        ticks, first = np.unique(self.places, return_index=True)
        return _follow(places, ticks, self.times[first], 60 / TICKS / self.tempo)


def _follow(x: np.ndarray, known: np.ndarray, values: np.ndarray, slope: float) -> np.ndarray:
    if not len(known):
        return x * slope
    return np.interp(x, known, values) + slope * (x - np.clip(x, known[0], known[-1]))


def check_tempo(tempo: float) -> float:
    if not TEMPI[0] <= tempo <= TEMPI[1]:
        raise InputError(f"tempo {tempo}: expected {TEMPI[0]} to {TEMPI[1]} beats a minute")
    return tempo


def estimate(notes: Sequence[Note], *, tempo: float | None = None, time_signature: str | None = None) -> Rhythm:
    """``tempo`` says about how fast the beat goes; the player is still followed."""
    metres = {Metre.parse(text): prior for text, prior in ({time_signature: 0} if time_signature else _GUESSED).items()}
    tempo, groups = None if tempo is None else check_tempo(tempo), strikes(notes)
    times = np.array([sum(note.start for note in group) / len(group) for group in groups])
    if len(groups) < 2:
        return Rhythm(next(iter(metres)), tempo or 120.0, groups, times, np.zeros(len(groups), int))
    gaps, accents = np.diff(times), _accents(groups, times)

    def tempi(centre: float, steps: int) -> np.ndarray:
        return centre * np.exp(_TEMPO_STEP * np.arange(-steps, steps + 1))

    trials = []
    for metre, prior in metres.items():
        usual = tempo or _USUAL_TEMPO * (0.7 if metre.compound else 1)
        choices = tempi(usual, 7 if tempo else 20)
        score, _, path = _decode(gaps[:_OPENING], accents, metre, choices, _pull(choices, usual, 0.2 if tempo else 0.5))
        trials.append((score + prior, metre, float(np.median(path))))
    _, metre, found = max(trials, key=lambda trial: trial[0])
    choices = tempi(found, 11)
    _, places, path = _decode(gaps, accents, metre, choices, _pull(choices, found, 0.5))
    return Rhythm(metre, tempo or float(np.median(path)), groups, times, places)


def _pull(tempi: np.ndarray, centre: float, spread: float) -> np.ndarray:
    return -0.5 * (np.log(tempi / centre) / spread) ** 2


def _accents(groups: list[list[Note]], times: np.ndarray) -> np.ndarray:
    """How much each strike stands out from those around it: by length, fullness, bass, loudness and new harmony."""
    flat = np.array([(n.start, n.end, n.midi, n.velocity) for group in groups for n in group])
    sizes = np.array([len(group) for group in groups])
    firsts, keys = np.cumsum(sizes) - sizes, flat[:, 2].astype(int)
    lengths, lowest = (flat[:, 1] - flat[:, 0]).clip(0.05, 3), keys[firsts]
    chroma = np.zeros((len(groups) + 1, 12))
    np.add.at(chroma, (np.repeat(np.arange(len(groups)), sizes) + 1, keys % 12), lengths**0.5 * (110 - keys))
    chroma = chroma.cumsum(axis=0)
    here, past, future = np.arange(len(groups)), *(np.searchsorted(times, times + shift) for shift in (-1.1, 0.9))
    before, after = chroma[here] - chroma[np.minimum(past, np.maximum(here - 1, 0))], chroma[future] - chroma[here]
    same = (before * after).sum(axis=1) / (np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1) + 1e-9)
    cues = [  # each with the spread below which it is chance, and its weight
        (np.log(np.maximum.reduceat(lengths, firsts)), 0.3, 0.8),
        (np.log(np.append(np.diff(times), 1).clip(0.05, 2)), 0.3, 0.4),
        (np.log(sizes), 0.3, 0.7),
        (-lowest.astype(float), 6.0, 0.7),
        (np.maximum.reduceat(flat[:, 3], firsts), 5.0, 0.4),
        (-same, 0.15, 0.6),
    ]
    window, accents = np.ones(17) / 17, np.zeros(len(groups))
    for cue, least, weight in cues:
        local = cue - np.convolve(np.pad(cue, 8, "reflect"), window, "valid")
        accents += weight * (local / max(least, local.std())).clip(-2, 2)
    return accents


@cache
def _bar(metre: Metre) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places in a bar, the weight of each, and the log chance of going from one (row) next to another."""
    moves, size = _COMPOUND if metre.compound else _SIMPLE, metre.beats * TICKS
    places = np.array([beat * TICKS + tick for beat in range(metre.beats) for tick in moves])
    strong = np.where(places == 0, 1.0, np.where((2 * places == size) & (metre.beats > 2), 0.45, 0))
    weights = strong + np.where(places % TICKS == 0, 0.5, np.where(places % (4 if metre.compound else 6) == 0, 0.1, 0))
    chances, index = np.full((len(places),) * 2, 2e-4), {place: i for i, place in enumerate(places.tolist())}
    for row, place in enumerate(places.tolist()):
        beat = place - place % TICKS
        for tick, chance in moves[place % TICKS].items():
            if tick < TICKS:
                chances[row, index[beat + tick]] += chance
        left = moves[place % TICKS][TICKS]
        for start in range(beat + TICKS, beat + size + 1, TICKS):
            struck = (
                (0.78 + 0.19 * strong[index[start % size]])
                if start == beat + TICKS
                else 0.7 + 0.25 * strong[index[start % size]]
            )
            struck = max(struck, 0.93) if place % TICKS else struck
            chances[row, index[start % size]] += left * struck
            left *= 1 - struck
            chances[row, index[start % size + (8 if metre.compound else 6)]] += 0.25 * left
            left *= 0.75
    # An even flow of notes is likelier in threes under these chances, and should not be.
    return places, weights, np.log(chances) - 0.25 * metre.compound


def _decode(
    gaps: np.ndarray, accents: np.ndarray, metre: Metre, tempi: np.ndarray, pull: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """The best path's score, and each strike's place and tempo on it."""
    places, weights, chances = _bar(metre)
    size, count = metre.beats * TICKS, len(places)
    apart, chances = (places[:, None] - places) % size, chances.T[:, :, None].astype(np.float32)  # (to, from)
    drift = np.abs(np.arange(len(tempi))[:, None] - np.arange(len(tempi)))
    drift = -np.minimum(1.3 * drift**1.2, 9 + 0.1 * drift).astype(np.float32)
    # An accent moves the odds between places, and adds nothing to their sum.
    stress = 0.6 * accents[: len(gaps) + 1, None] * weights
    stress -= np.log(np.average(np.exp(stress), axis=1, weights=0.15 + np.minimum(weights, 0.5) * 1.7))[:, None]
    opening = np.where(places == 0, 0, np.where(places >= size - TICKS, -2.5, -3.5) - 2 * (weights == 0))
    best = (opening + stress[0])[:, None] + 4 * pull
    history = np.empty((len(gaps), count, len(tempi)), np.float32)

    def fits(gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Log likelihood (gaps, ticks apart in the bar, tempi), and the ticks with any whole bars between."""
        gap, tick = gaps.astype(np.float32)[:, None, None], (60 / TICKS / tempi).astype(np.float32)
        steps = np.arange(size, dtype=np.float32)[:, None]
        bars = np.rint((gap / tick - steps) / size).clip(0)
        ticks = steps + size * bars
        variance = np.float32(_JITTER**2) + (np.float32(_UNEVENNESS) * ticks * tick) ** 2
        error = (gap - ticks * tick) ** 2 / variance
        fit = (
            -3 * np.log1p(error / 5)
            - 0.5 * np.log(variance)
            - 2 * (bars > (steps == 0))
            + np.float32(0.35) * pull.astype(np.float32)
        )
        return fit, ticks

    score = 0.0
    for start in range(0, len(gaps), 256):
        for i, fit in enumerate(fits(gaps[start : start + 256])[0], start):
            top = best.max()
            history[i], score = best - top, score + top
            drifted = (history[i].T[:, None] + drift[:, :, None]).max(axis=0).T
            best = (fit[apart] + chances + drifted).max(axis=1) + stress[i + 1, :, None]

    best += np.where(places == 0, 0, -1.0)[:, None]  # pieces tend to end on a downbeat
    place, tempo = np.unravel_index(best.argmax(), best.shape)
    steps, path = [], [tempo]
    for end in range(len(gaps), 0, -256):
        start = max(0, end - 256)
        fit, ticks = fits(gaps[start:end])
        for i in range(end - start - 1, -1, -1):
            came = history[start + i] + drift[tempo] + (fit[i, apart[place], tempo] + chances[place, :, 0])[:, None]
            earlier, earlier_tempo = divmod(int(came.argmax()), len(tempi))
            steps.append(int(ticks[i, apart[place, earlier], tempo]))
            place, tempo = earlier, earlier_tempo
            path.append(tempo)
    return float(score + best.max()), places[place] + np.cumsum([0, *steps[::-1]]), tempi[path[::-1]]
