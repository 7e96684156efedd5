// What keeps the source readable, and a linter cannot see.
import { readdirSync, readFileSync } from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import ts from 'typescript';
import { describe, expect, it } from 'vitest';

const ROOT = join(import.meta.dirname, '..');
const sources = new Map(
  ['cli', 'exporter', 'functions', 'infra', 'shared']
    .flatMap((folder) =>
      readdirSync(join(ROOT, folder), { recursive: true, encoding: 'utf8' }).map(
        (path) => `${folder}/${path.replaceAll('\\', '/')}`,
      ),
    )
    .filter((path) => path.endsWith('.ts'))
    .map((path) => [path, readFileSync(join(ROOT, path), 'utf8')]),
);
const specifiersIn = (path) => ts.preProcessFile(sources.get(path)).importedFiles.map(({ fileName }) => fileName);
const imports = new Map(
  [...sources.keys()].map((path) => [
    path,
    specifiersIn(path)
      .map((specifier) => posix.join(dirname(path), specifier))
      .filter((target) => sources.has(target)),
  ]),
);

function circlesIn(graph) {
  const circles = [];
  const finished = new Set();
  const visit = (path, trail) => {
    if (trail.includes(path)) circles.push([...trail.slice(trail.indexOf(path)), path].join(' > '));
    if (trail.includes(path) || finished.has(path)) return;
    for (const next of graph.get(path)) visit(next, [...trail, path]);
    finished.add(path);
  };
  for (const path of graph.keys()) visit(path, []);
  return circles;
}

const repeatedIn = (names) => names.filter((name, index) => names.indexOf(name) !== index);

describe('the source', () => {
  it('has no circle of imports, not even of types', () => {
    expect(
      circlesIn(
        new Map([
          ['a', ['b']],
          ['b', ['a']],
        ]),
      ),
    ).toEqual(['a > b > a']);
    expect(circlesIn(imports)).toEqual([]);
  });

  it('exports no two types of one name', () => {
    const names = [...sources.values()].flatMap((text) =>
      [...text.matchAll(/^export (?:type|interface|class) (\w+)/gm)].map(([, name]) => name),
    );
    // The construct's public copy is generated, so that its declarations need nothing from shared/.
    expect(repeatedIn(names)).toEqual(['ActionName']);
  });

  it('has no two files of one name in the engine and the layers that it is read with', () => {
    const together = [...sources.keys()].filter((path) =>
      /^shared\/(engine|delivery|guards|actions|notices)\//.test(path),
    );
    expect(repeatedIn(together.map((path) => basename(path)).filter((name) => name !== 'index.ts'))).toEqual([]);
  });
});
