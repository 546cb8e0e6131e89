# A tag such as v0.1.0 builds the programs and the wheel for each platform, and drafts a release with them.
name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-14, target: aarch64-apple-darwin }
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"

      - name: Build the wheel
        uses: PyO3/maturin-action@v1
        with:
          args: --release --locked --out dist --target-dir target/wheel
          manylinux: "2_28"
      - name: Parse with the wheel
        run: |
          python -m pip install dist/*.whl
          cd "$RUNNER_TEMP"
          python -c 'import chunkpass; assert chunkpass.Parser()("Tides turn.").words[0].deprel == "nsubj"'

      - name: Build and pack the programs
        env:
          NAME: chunkpass-${{ matrix.target }}
        run: |
          cargo install --locked --path . --root "$RUNNER_TEMP/$NAME" --no-track --target-dir "$RUNNER_TEMP/target"
          cp README.md LICENSE-* "$RUNNER_TEMP/$NAME"
          cp models/LICENSE "$RUNNER_TEMP/$NAME/LICENSE-MODELS"
          cd "$RUNNER_TEMP/$NAME"
          echo "Tides turn." | bin/chunkpass parse | grep nsubj
          bin/chunkpass man share/man/man1
          bin/chunkpass-server --man > share/man/man1/chunkpass-server.1
          mkdir share/completions
          for shell in bash zsh fish; do bin/chunkpass completions "$shell" > "share/completions/chunkpass.$shell"; done
          tar -C .. -czf "$RUNNER_TEMP/$NAME.tar.gz" "$NAME"

      - uses: actions/upload-artifact@v4
        with:
          name: wheel-${{ matrix.target }}
          path: dist/*.whl
      - uses: actions/upload-artifact@v4
        with:
          name: programs-${{ matrix.target }}
          path: ${{ runner.temp }}/*.tar.gz

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          (cd dist && sha256sum -- * > ../SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes dist/* SHA256SUMS
