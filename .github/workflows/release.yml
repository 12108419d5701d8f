name: Release

on:
  push:
    tags: ["*-v[0-9]*"]

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/ci.yml

  build:
    needs: checks
    runs-on: ubuntu-latest
    outputs:
      package: ${{ steps.tag.outputs.package }}
    steps:
      - uses: actions/checkout@de0fac2e4500dabe0009e67214ff5f5447ce83dd # v6
        with:
          persist-credentials: false
      - uses: ./.github/actions/prepare
      - id: tag
        name: Check the tag and the changelog, and complete the links
        run: |
          package=$(python .ci/release.py "$GITHUB_REF_NAME" "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY")
          echo "package=$package" >> "$GITHUB_OUTPUT"
      # A tool takes the core from the index here, so it cannot be released before the core that it needs.
      - name: Build, and test the wheel alone
        env:
          PACKAGE: ${{ steps.tag.outputs.package }}
        run: python .ci/dev.py isolated --released-core "$PACKAGE"
      - uses: actions/upload-artifact@b7c566a772e6b6bfb58ed0dc250532a479d7789f # v6
        with:
          name: dist
          path: dist/${{ steps.tag.outputs.package }}
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    environment: release-${{ needs.build.outputs.package }}
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@37930b1c2abaa49bbe596cd826c3c89aef350131 # v7
        with:
          name: dist
          path: dist
      # Releases before v1.14.2 reject the metadata version of our wheels.
      - uses: pypa/gh-action-pypi-publish@dc37677b2e1c63e2034f94d8a5b11f265b73ba33 # v1.14.2
