"""Feed concerts to ``listen -`` at their own pace, for the delay, the load and the memory."""

import json
import subprocess
import sys
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks import piano_sets as sets
from piano_notes.evaluation import matching
from piano_notes.note_arrays import START

BLOCK = sets.RATE // 100


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="a folder that has performances/")
    data, sounds, truths = parser.parse_args().data, [], []
    for sound, truth in sets.concerts(data, sets.TUNING):
        truths.append(truth + np.array([1, 1, 0, 0]) * sum(map(len, sounds)) / sets.RATE)
        sounds.append((sound * 32767).astype("<i2"))
    sound, truth = np.concatenate(sounds), np.concatenate(truths)

    command = [sys.executable, "-m", "piano_notes", "listen", "-", "--json"]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process, ThreadPoolExecutor() as pool:
        lines = pool.submit(lambda: [(time.perf_counter(), json.loads(line)) for line in process.stdout])
        time.sleep(3)  # for it to start
        began, used = time.perf_counter(), sum(process.cpu_times()[:2])
        for start in range(0, len(sound), BLOCK):
            time.sleep(max(0, began + (start + BLOCK) / sets.RATE - time.perf_counter()))
            process.stdin.write(sound[start : start + BLOCK].tobytes())
            process.stdin.flush()
        ended, memory = time.perf_counter(), process.memory_info().rss
        print(f"Load: {(sum(process.cpu_times()[:2]) - used) / (ended - began):.1%} of one core, {memory / 1e6:.0f} MB")
        for minutes in (10, 50):  # the rest of an hour, as fast as it is taken
            process.stdin.write(np.resize(sound, 60 * minutes * sets.RATE).tobytes())
            print(f"After {minutes} minutes more: {process.memory_info().rss / 1e6:.0f} MB")
        process.stdin.close()
    struck = np.array(
        [(e["time"], at - began, e["midi"]) for at, e in lines.result() if e["event"] == "on" and at < ended]
    )
    played, heard = matching.match(truth, struck)
    delays = np.percentile(1000 * (struck[heard, 1] - truth[played, START]), [50, 99, 100])
    print("From attack to event: median {:.0f} ms, 99th percentile {:.0f} ms, longest {:.0f} ms".format(*delays))


if __name__ == "__main__":
    main()
