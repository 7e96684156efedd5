# For a tag such as v0.1.0: pushes both images to the repository's own registry, and attaches the chart and the npm
# tarball to a release.
name: Release

on:
  push:
    tags: ['v*']

permissions:
  contents: write
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Check the tag against the package's version
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - name: Pack the package and the chart
        run: |
          version=${GITHUB_REF_NAME#v}
          mkdir release
          npm ci
          npm pack --pack-destination release
          helm package chart --version "$version" --app-version "$version"
          mv "podmedic-$version.tgz" "release/podmedic-chart-$version.tgz"
      - name: Build and push the images
        run: |
          for target in cli exporter; do
            image=ghcr.io/${GITHUB_REPOSITORY,,}
            [ $target = cli ] || image=$image-exporter
            docker buildx build --platform linux/amd64,linux/arm64 --target $target --push \
              --tag "$image:${GITHUB_REF_NAME#v}" --metadata-file metadata.json .
            echo "$image@$(jq -r '."containerimage.digest"' metadata.json)" >>release/images.txt
          done
      - name: Make the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" release/* --verify-tag --notes-file release/images.txt
