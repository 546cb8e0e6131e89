"""Shows what `--init` gains: trains on English EWT without one genre, then adapts to a few hundred of its sentences."""

import argparse
import re
import tempfile
from pathlib import Path

from harness import CHUNKPASS, build, decompressed, output


def main() -> None:
    flags = argparse.ArgumentParser(description=__doc__)
    flags.add_argument("treebank", type=Path, help="a folder with train.conllu.zst, dev.conllu and test.conllu")
    flags.add_argument("--genre", default="email", help="how its sentence ids start")
    flags.add_argument("--sentences", type=int, default=400)
    arguments = flags.parse_args()
    build()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part, file in [("train", "train.conllu.zst"), ("dev", "dev.conllu"), ("test", "test.conllu")]:
            sentences = decompressed(arguments.treebank / file).decode().split("\n\n")
            is_genre = re.compile(f"sent_id = {arguments.genre}").search
            genre = list(filter(is_genre, sentences))
            if part == "train":
                # Runs of ten sentences from all over the genre.
                starts = range(0, len(genre), 10 * len(genre) // arguments.sentences)
                genre = [sentence for start in starts for sentence in genre[start : start + 10]][: arguments.sentences]
            (folder / f"genre-{part}").write_text("\n\n".join(genre))
            (folder / f"others-{part}").write_text("\n\n".join(one for one in sentences if not is_genre(one)))

        def train(data: str, *more: str | Path) -> None:
            files = ["--train", str(folder / f"{data}-train"), "--dev", str(folder / f"{data}-dev")]
            output([CHUNKPASS, "train", *files, *more, "-o", folder / data])

        train("others", "--set", "training.steps=1200")
        train("genre", "--init", folder / "others")
        for data in ["genre", "others"]:
            table = output(
                [
                    CHUNKPASS,
                    "eval",
                    folder / f"{data}-test",
                    "--model",
                    folder / "genre",
                    "--against-model",
                    folder / "others",
                ]
            )
            print(f"{data}, adapted against not, from raw text: {table.splitlines()[-1]}")


if __name__ == "__main__":
    main()
