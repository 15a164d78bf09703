// The JSON of the API, as docs/page.md describes it.

interface Span {
  start: number;
  end: number;
}

interface Note extends Span {
  midi: number;
  velocity: number;
  release?: number | null;
}

interface Named extends Span {
  name: string;
}

/** What is sent for a score. It is never changed in place, so an earlier one can be kept for undo. */
interface Take {
  file: string;
  notes: Note[];
  pedal?: Span[];
  tempo?: number;
  time_signature?: string;
  key?: string;
  upbeat?: number;
  chord_symbols: boolean;
}

interface Mistake {
  kind: "wrong" | "missed" | "extra";
  bar: number;
  time: number;
  midi: number | null;
  expected: number | null;
}

interface Hesitation {
  kind: "pause" | "restart";
  bar: number;
  time: number;
  seconds: number;
}

interface Comparison {
  file: string;
  bars: [number, number];
  correct: number;
  mistakes: Mistake[];
  unplaced: Span[];
  descriptions: string[];
  hesitations: Hesitation[];
  passages: { bars: [number, number]; mistakes: number; hesitations: number }[];
  notes: Note[];
  musicxml: string;
  damage: string | null;
}

interface Identification {
  file: string;
  instrument: string | null;
  confidence: number;
  sure: boolean;
  family: string | null;
  family_confidence: number;
  probabilities: Record<string, number>;
  segments: (Span & { instrument: string; midi: number; confidence: number })[];
  damage: string | null;
}

// What an audio worklet has, and TypeScript's own libraries lack.
declare class AudioWorkletProcessor {
  readonly port: MessagePort;
}
declare function registerProcessor(name: string, processor: typeof AudioWorkletProcessor): void;
