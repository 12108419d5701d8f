name: Prepare
description: Python, jj and micromamba. .ci/dev.py fetches the rest.
inputs:
  jj:
    description: The jj release
    default: 0.40.0
runs:
  using: composite
  steps:
    - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6
      with:
        python-version: |
          3.10
          3.13
    - name: Let the tests make their own mount and network namespaces
      if: runner.os == 'Linux'
      shell: bash
      run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
    - shell: bash
      env:
        GH_TOKEN: ${{ github.token }}
        VERSION: ${{ inputs.jj }}
      run: |
        case $RUNNER_OS in
          Linux) build=x86_64-unknown-linux-musl.tar.gz conda=linux-64 ;;
          macOS) build=aarch64-apple-darwin.tar.gz conda=osx-arm64 ;;
          Windows) build=x86_64-pc-windows-msvc.zip conda=win-64 suffix=.exe ;;
        esac
        mkdir "$RUNNER_TEMP/jj" && cd "$RUNNER_TEMP/jj"
        gh release download "v$VERSION" --repo jj-vcs/jj --pattern "jj-v$VERSION-$build"
        if [ "$RUNNER_OS" = Windows ]; then unzip -q ./*.zip; else tar -xzf ./*.tar.gz; fi
        gh release download 2.0.5-0 --repo mamba-org/micromamba-releases --pattern "micromamba-$conda" --output "micromamba$suffix"
        chmod +x "micromamba$suffix"
        echo "$RUNNER_TEMP/jj" >> "$GITHUB_PATH"
