import { dirname, relative } from 'node:path';
import { shellWord } from '../../../common/shell-word.js';
import { cargoProjects, goProjects } from '../../../workspace/ecosystems/compiled.js';
import { isIn, isSample, type Site } from '../../../workspace/ecosystems/ecosystem.js';
import { type ProjectFiles, pathFrom } from '../../project-files.js';
import type { Part, Use } from '../model.js';
import { tableAt } from './python-packages.js';

export function goParts(files: ProjectFiles, site: Site): Part[] {
  return goProjects(site).map(({ path: dir, program }) => ({
    kind: 'go',
    dir,
    manifest: pathFrom(dir, 'go.mod'),
    program,
    // Go's own tools hold a recent module to the version that it names.
    pins: ({ tool }) => /^go( vet|fmt)$/.test(tool) && /^go 1\.(2[1-9]|[3-9]\d)/m.test(files.text(dir, 'go.mod')),
    conventions: [{ command: 'go test ./...' }, { command: 'go vet ./...', needsSign: true }],
  }));
}

export function cargoParts(files: ProjectFiles, site: Site): Part[] {
  return cargoProjects(site).map(({ path: dir, program }) => {
    const manifest = tableAt(files, dir, '', 'Cargo.toml');
    const { members, 'default-members': defaults } = tableAt(files, dir, 'workspace', 'Cargo.toml');
    // Beside a package at the top, Cargo leaves the other members out.
    const all = manifest.package && members && !defaults ? ' --workspace' : '';
    const conventions = [{ command: `cargo test${all}` }, { command: `cargo clippy${all}`, needsSign: true }];
    const forMember = (member: string): string | undefined =>
      files.has(member, 'Cargo.toml')
        ? `cargo test --manifest-path ${shellWord(relative(dir, `${member}/Cargo.toml`))}`
        : undefined;
    const pins = ({ tool }: Use): boolean => tool === 'fmt' || namesRust(files, dir);
    return { kind: 'cargo', dir, manifest: pathFrom(dir, 'Cargo.toml'), program, pins, conventions, forMember };
  });
}

export function namesRust(files: ProjectFiles, dir: string): boolean {
  return /\d\.\d/.test(files.text(dir, 'rust-toolchain.toml') + files.text(dir, 'rust-toolchain'));
}

export function cmakeParts(files: ProjectFiles): Part[] {
  const manifests = files.named(/^CMakeLists\.txt$/);
  return outermost(manifests).flatMap((dir) => {
    const hasTests = manifests.some(
      (path) => isIn(path, dir) && /\b(add_test|enable_testing|\w+_discover_tests) *\(/i.test(files.text(path)),
    );
    if (!hasTests) return [];
    const switches = [
      /^[ \t]*option *\( *(\w*TEST(?:S|ING)?) +"[^"]*" +OFF/gim,
      /^[ \t]*if *\( *(\w*TESTS?) *\)/gim,
    ].flatMap((pattern) => [...files.text(dir, 'CMakeLists.txt').matchAll(pattern)]);
    const configure = ['cmake -S . -B build', ...switches.slice(0, 1).map(([, name]) => `-D${name}=ON`)].join(' ');
    const conventions = [{ command: 'ctest --test-dir build --output-on-failure --no-tests=error' }];
    const build = `${configure} && cmake --build build`;
    return {
      kind: 'cmake',
      dir,
      manifest: pathFrom(dir, 'CMakeLists.txt'),
      program: 'cmake',
      conventions,
      build,
    } as const;
  });
}

/** The folders of those manifests that have no other above them. */
export function outermost(manifests: readonly string[]): string[] {
  const dirs = [...new Set(manifests.map(dirname))].filter((dir) => !isSample(dir));
  return dirs.filter((dir) => !dirs.some((other) => other !== dir && isIn(dir, other)));
}
