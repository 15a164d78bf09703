"""One example for the rhythm network: a passage as it might be heard, and what its score says."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from piano_notes.chords import strike_numbers
from piano_notes.notation import answers, features
from piano_notes.notation.answers import HANDS, STRIKES, Ending, Role
from piano_notes.notation.metre import METRES, OFFSETS, TICKS, length_class
from piano_notes.rhythm import composing, hearing, playing
from piano_notes.rhythm.library import Library
from piano_notes.rhythm.pieces import UNKNOWN, Piece, transposed
from shared.data.augment import pick
from shared.pitch import HIGHEST_KEY, LOWEST_KEY

NOTES = 416  # in an example, at most
IGNORED = -1  # a target that is not known
COMPOSED = "composed"
SHARES = {"piano-midi": 0.3, "polish": 0.16, "chopin": 0.09, "lieder": 0.26, "hymns": 0.02, COMPOSED: 0.17}
_NEAR_GRID = 1.5  # ticks
_FASTEST_REPETITION = 0.04  # seconds
_TEMPO_STRIKES = 12  # on each side, over which the tempo at a strike is measured


@dataclass(frozen=True)
class Choices:
    opening_share: float = 0.3  # of the passages, which begin with their piece
    false_opening_share: float = 0.08  # of the others, as when a recording starts late
    short_share: float = 0.08  # that are cut to a few strikes
    thinned_share: float = 0.14  # of which only the outer voices are played
    one_hand_share: float = 0.03
    transposition: int = 3  # fifths either way
    exact_share: float = 0.03
    composed_exact_share: float = 0.3
    metre_known_share: float = 0.6
    tempo_known_share: float = 0.7  # where the metre is; and half as often where it is not
    tempo_spread: float = 0.14  # of a logarithm, as are the next three
    unmarked_tempo_spread: float = 0.28
    known_tempo_spread: float = 0.22  # a tempo that is given may be an unusual one,
    given_tempo_error: float = 0.07  # and is not given exactly
    quickest_steps: float = 0.07  # seconds, of the quickest quarter of a passage's steps


# A beat's length where a score gives none: fitted to those that do. Its logarithm, from those of the strikes in a beat
# and of the quarters in a beat.
_LOG_BEAT_SECONDS = -0.75
_PER_LOG_STRIKES = 0.3
_PER_LOG_QUARTERS = 0.55
_CHOICES = Choices()
_INPUTS = ("strikes", "notes", "strike")
Pair = tuple[dict[str, np.ndarray], dict[str, np.ndarray]]  # inputs and targets


class Source:
    """Draws pieces: a corpus by its share, and in it longer pieces more often."""

    def __init__(self, library: Library) -> None:
        self._pieces = {corpus: [piece for score in scores for piece in score] for corpus, scores in library.items()}
        self._weights = {name: np.array([len(p.notes) for p in own]) ** 0.6 for name, own in self._pieces.items()}
        self._corpora = [*filter(self._pieces.get, library), COMPOSED]
        self._shares = np.array([SHARES[corpus] for corpus in self._corpora])

    def chunk(self, rng: Generator, count: int) -> list[Pair]:
        """Examples in 16 bits. A target has a column for each of its output's answers."""
        pairs = []
        for _ in range(count):
            example = self.example(rng)
            inputs = {name: example[name].astype(np.float16) for name in _INPUTS}
            targets = {
                output: np.column_stack([example[name] for name in classes]).astype(np.int16)
                for output, classes in answers.OUTPUTS.items()
            }
            pairs.append((inputs, targets))
        return pairs

    def example(self, rng: Generator) -> dict[str, np.ndarray]:
        """The network's inputs and targets by name, padded to `STRIKES` and `NOTES`."""
        corpus = pick(rng, self._corpora, self._shares)
        if corpus == COMPOSED:
            return example(rng, composing.compose(rng), _CHOICES.composed_exact_share)
        return example(rng, pick(rng, self._pieces[corpus], self._weights[corpus]), _CHOICES.exact_share)


def example(rng: Generator, piece: Piece, exact_share: float) -> dict[str, np.ndarray]:
    knows_metre = rng.random() < _CHOICES.metre_known_share
    knows_tempo = rng.random() < _CHOICES.tempo_known_share / (1 if knows_metre else 2)
    spread = _CHOICES.known_tempo_spread if knows_tempo else _CHOICES.tempo_spread
    excerpt, opens, closes = _excerpt(rng, piece)
    beat_seconds = _beat_seconds(rng, piece, excerpt, spread)
    played = playing.play(rng, excerpt, beat_seconds, closes=closes, exact=rng.random() < exact_share)
    notes, strike = _in_strikes(hearing.misheard(rng, played))
    most = int(rng.integers(2, STRIKES // 4)) if rng.random() < _CHOICES.short_share else STRIKES
    count = min(most, strike[NOTES] if len(notes) > NOTES else most)
    closes = most < STRIKES or (closes and strike[-1] < count)
    notes = notes[strike < count]
    strike = strike[strike < count]

    targets, log_beat_seconds = _strike_targets(notes, strike, piece, beat_seconds)
    targets |= _note_targets(notes, piece)
    given = np.exp(np.median(log_beat_seconds) + rng.normal(0, _CHOICES.given_tempo_error))
    passage = features.Passage(
        np.column_stack([notes["onset"], notes["end"], notes["key"], notes["velocity"]]),
        strike,
        opens=opens or rng.random() < _CHOICES.false_opening_share,
        closes=closes,
        metre=piece.metre if knows_metre else None,
        beat_seconds=given if knows_tempo else None,
    )
    if knows_metre:
        targets["metre"][:] = IGNORED
    inputs = {name: _padded(array, name == "strikes", 0) for name, array in features.of(passage).items()}
    return inputs | {name: _padded(array, name in answers.BY_STRIKE, IGNORED) for name, array in targets.items()}


def _padded(array: np.ndarray, by_strike: bool, filling: int) -> np.ndarray:
    padded = np.full((STRIKES if by_strike else NOTES, *array.shape[1:]), filling, np.float32)
    padded[: len(array)] = array
    return padded


def _excerpt(rng: Generator, piece: Piece) -> tuple[Piece, bool, bool]:
    """Enough of the piece for one example, and whether that is its beginning and its end."""
    notes = piece.notes
    starts = np.unique(notes["start"])
    first = 0 if rng.random() < _CHOICES.opening_share else int(rng.integers(max(1, len(starts) - STRIKES // 2)))
    chosen = starts[first : first + STRIKES]
    notes = notes[np.searchsorted(notes["start"], chosen[0]) : np.searchsorted(notes["start"], chosen[-1], "right")]
    if rng.random() < _CHOICES.thinned_share:
        is_lowest = np.diff(notes["start"], prepend=-1) > 0
        is_highest = np.diff(notes["start"], append=np.inf) > 0
        notes = notes[is_lowest | is_highest]
    if rng.random() < _CHOICES.one_hand_share:
        notes = notes[notes["hand"] == pick(rng, notes["hand"].tolist())]
    reach = _CHOICES.transposition
    excerpt = transposed(replace(piece, notes=notes), int(rng.integers(-reach, reach + 1)))
    return excerpt, first == 0, chosen[-1] == starts[-1]


def _beat_seconds(rng: Generator, piece: Piece, excerpt: Piece, spread: float) -> float:
    notes = excerpt.notes
    steps = np.diff(np.unique(notes["start"].round()), append=notes["start"][-1] + TICKS) / TICKS
    if piece.sequenced and len(steps) > 1:
        usual = np.ptp(notes["onset"]) / steps[:-1].sum()
    elif piece.beat_seconds:
        usual = piece.beat_seconds
    else:
        strikes_per_beat = TICKS * len(np.unique(piece.notes["start"])) / (np.ptp(piece.notes["start"]) + TICKS)
        usual = np.exp(_LOG_BEAT_SECONDS) * strikes_per_beat**_PER_LOG_STRIKES
        usual *= float(piece.metre.quarters) ** _PER_LOG_QUARTERS
        spread = np.hypot(spread, _CHOICES.unmarked_tempo_spread)
    least = 0 if piece.sequenced else _CHOICES.quickest_steps / np.quantile(steps, 1 / 4)
    return float(np.clip(max(usual * np.exp(rng.normal(0, spread)), least), *np.exp(answers.LOG_BEAT_SECONDS[[0, -1]])))


def _in_strikes(notes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """As one keyboard gives them, in the order of `features.Passage`; and each one's strike."""
    notes = notes[(notes["key"] >= LOWEST_KEY) & (notes["key"] <= HIGHEST_KEY)]
    notes = notes[np.lexsort((notes["onset"], notes["key"]))]
    is_new_key = np.diff(notes["key"], prepend=0) != 0
    notes = notes[is_new_key | (np.diff(notes["onset"], prepend=0) > _FASTEST_REPETITION)]
    again = np.flatnonzero(np.diff(notes["key"]) == 0)
    notes["end"][again] = np.minimum(notes["end"][again], notes["onset"][again + 1])
    notes = notes[np.argsort(notes["onset"], kind="stable")]
    strike = strike_numbers(notes["onset"].tolist())
    return notes[np.lexsort((notes["key"], strike))], strike


def _on_grid(ticks: np.ndarray) -> np.ndarray:
    """At the nearest place that a score can show, or `IGNORED` where none is near."""
    beats, offsets = np.divmod(ticks, TICKS)
    grid = np.append(OFFSETS, TICKS)
    nearest = grid[np.abs(offsets[:, None] - grid).argmin(axis=1)]
    return np.where(np.abs(nearest - offsets) <= _NEAR_GRID, beats * TICKS + nearest, IGNORED).astype(int)


def _strike_targets(
    notes: np.ndarray, strike: np.ndarray, piece: Piece, beat_seconds: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """Also the logarithm of the beat's length at each strike. One that is all ornament has no place."""
    count = strike[-1] + 1
    is_written = notes["role"] <= Role.TRILLED
    written, first_rows = np.unique(strike[is_written], return_index=True)
    leaders = notes[is_written][first_rows]
    places = _on_grid(leaders["start"])
    steps = np.diff(places, prepend=np.iinfo(np.int32).max)
    has_step = (places != IGNORED) & (np.roll(places, 1) != IGNORED) & (steps >= 0)

    def by_strike(classes: np.ndarray, is_known: np.ndarray) -> np.ndarray:
        targets = np.full(count, IGNORED)
        targets[written[is_known]] = classes[is_known]
        return targets

    log_beat_seconds = np.full(count, np.log(beat_seconds))
    if len(leaders) > _TEMPO_STRIKES:
        rows = np.arange(len(leaders))
        earlier = leaders.take(rows - _TEMPO_STRIKES, mode="clip")
        later = leaders.take(rows + _TEMPO_STRIKES, mode="clip")
        local = (later["onset"] - earlier["onset"]).clip(1e-3) / (later["start"] - earlier["start"]).clip(1) * TICKS
        log_beat_seconds = np.interp(np.arange(count), written, np.log(local))
    sharps = notes["sharps"][np.unique(strike, return_index=True)[1]]
    targets = {
        "beat": by_strike(places % piece.metre.bar // TICKS, places != IGNORED),
        "offset": by_strike(np.searchsorted(OFFSETS, places % TICKS), places != IGNORED),
        "step": by_strike(length_class(steps), has_step),
        "metre": np.full(count, METRES.index(piece.metre) if piece.metre in METRES else IGNORED),
        "tempo": np.abs(log_beat_seconds[:, None] - answers.LOG_BEAT_SECONDS).argmin(axis=1),
        "sharps": _classes(sharps, answers.SHARPS),
        "swing": np.full(count, int(piece.swing)),
    }
    return targets, log_beat_seconds


def _classes(values: np.ndarray, classes: np.ndarray) -> np.ndarray:
    is_known = (values != UNKNOWN) & (values >= classes[0]) & (values <= classes[-1])
    return np.where(is_known, values - classes[0], IGNORED)


def _note_targets(notes: np.ndarray, piece: Piece) -> dict[str, np.ndarray]:
    is_written = notes["role"] <= Role.TRILLED
    is_real = notes["role"] != Role.STRAY
    next_starts = np.full(len(notes), np.inf)
    for hand in HANDS:
        is_own = notes["hand"] == hand
        starts = np.append(np.unique(notes["start"][is_own & is_written]), np.inf)
        next_starts[is_own] = starts[np.searchsorted(starts, notes["start"][is_own] + _NEAR_GRID)]
    overlap = notes["start"] + notes["length"] - next_starts
    endings = np.select([overlap < -_NEAR_GRID, overlap > _NEAR_GRID], [Ending.BEFORE, Ending.AFTER], Ending.AT)
    has_value = is_written & (not piece.sequenced)  # a sequencer shortens a detached note
    has_role = (_on_grid(notes["start"]) != IGNORED) | (notes["role"] != Role.PLAIN) | (not piece.sequenced)
    return {
        "hand": np.where(is_real, notes["hand"], IGNORED),
        "role": np.where(has_role, notes["role"], IGNORED),
        "value": np.where(has_value, length_class(notes["length"].round().astype(int)), IGNORED),
        "ending": np.where(has_value, endings, IGNORED),
        "fifths": np.where(
            is_real & (notes["role"] != Role.IN_TRILL), _classes(notes["fifths"], answers.FIFTHS), IGNORED
        ),
    }
