import fc from 'fast-check';
import { expect } from 'vitest';
import { parse } from 'yaml';
import { proposeMembers } from '../../src/setup/members/propose.js';
import { projectChecks } from '../../src/setup/project-commands.js';
import { ProjectFiles } from '../../src/setup/project-files.js';
import { settingsText } from '../../src/setup/settings-text.js';
import { scratch, writeFiles } from '../support/scratch.js';
import { fuzz, mutated } from './fuzz.js';

const PROJECT = {
  '.github/workflows/ci.yml': `on: push\njobs:\n  a:\n    steps:\n      - run: |\n          cd src && X=1 make test \${{ a }}\n          uv run tox -e py\n`,
  '.gitlab-ci.yml': 'a:\n  extends: a\n  script: [npm test]\n',
  '.pre-commit-config.yaml': 'repos:\n  - hooks: [{ id: a, entry: make lint, args: [-b], stages: [commit] }]\n',
  Makefile:
    'A := $(shell which go)\ndefine B\nx\nendef\ntest: lint\n\t$(A) test ./... $(call B)\nlint:\n\t-@sh test.sh\nexport C = 1\nlint: a-b\na-%: c-% a-%x\n\tfind $* -exec sudo pre-commit run {} +\n',
  'Taskfile.yml': 'tasks:\n  test: { deps: [lint], cmds: ["go test {{.A}}"] }\n',
  justfile: 'a := "b"\ntest x="y": lint\n  cargo test {{a}}\n',
  'noxfile.py': '@nox.session\ndef tests(session):\n    session.run("pytest", *session.posargs, env={})\n',
  'package.json': '{ "scripts": { "test": "run-s test:* && node --test", "test:a": "npx tsc -p ." } }',
  'pyproject.toml':
    '[dependency-groups]\ndev = ["pytest", { include-group = "dev" }]\n[tool.poe.tasks]\ntest = "pytest"\n',
  'src/A.java': 'import a.b.C;\n/* D */\nclass A { B b; }\n',
  'src/a.js': "import b from './b.js';\n",
  'src/a.py': 'from ..b import (\n  c,\n)\nimport d.e\n',
  'src/a.rs': 'use crate::{b::C, d};\n',
  'test.sh': 'A=1\nif [ "$(a `b`)" ]; then\n  cat <<END\nx\nEND\nfi\n(cd src; pytest "$@") 2>&1 | tee x\n',
  'tox.ini': '[testenv]\ncommands =\n  py38: pytest {posargs:tests}\n',
};
const edited = fc.oneof(
  ...Object.entries(PROJECT).map(([path, text]) => mutated(text).map((each) => ({ [path]: each }))),
);
let root: string;

fuzz("a project's files", edited, (file) => {
  root ??= scratch();
  writeFiles(root, { ...PROJECT, ...file });
  const files = new ProjectFiles(root, Object.keys(PROJECT));
  const { checks, build } = projectChecks(files, '.', process.env);
  const written = parse(settingsText({ checks, build, hooks: [], members: proposeMembers(files, '.'), agents: [] }));
  expect(written.verification ?? []).toEqual(
    checks.flatMap(({ command, enabled }) => (enabled ? { test_passes: command } : [])),
  );
});
