import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { stringify } from 'yaml';
import { TroupeError } from '../../src/common/errors.js';
import { renderDiagnostic } from '../../src/contract/diagnostic.js';
import { contractSchema } from '../../src/contract/model.js';
import { readContractFile, readContractObject, readContractText } from '../../src/contract/read.js';
import { checkReport } from '../../src/contract/report.js';
import { scratch } from '../support/scratch.js';
import { accepted, codes, errorsOf, read, seeded, task } from './support.js';

const CLEAN = `project: shop
tasks:
  - id: cart
    description: |
      Define the cart
      and its total
    outputs:
      - file: src/cart.ts
        exports: [{ name: total, signature: "function total(): number" }]
    verification:
      - export_matches: total
  - id: seed
    description: "[side-effect] 填充数据库"
    depends_on: [cart]
    run: node seed.js
    timeout: 1m30s
    verification:
      - test_passes: node seeded.js
`;
const readYaml = (text, options = {}) => readContractText(text, 'plan.yaml', options);

describe('a sound contract', () => {
  test('gets its defaults, in the stored form', async () => {
    const { contract, warnings } = accepted(await readYaml(CLEAN));
    expect(warnings).toEqual([]);
    expect(contractSchema.parse(contract)).toEqual(contract);
    expect(contract.tasks).toMatchObject([
      { owner: 'cart', kind: 'pack', worker: { type: 'agent' }, retries: 1, timeoutMs: 1_800_000, sideEffect: false },
      { worker: { type: 'command', command: 'node seed.js' }, retries: 0, timeoutMs: 90_000, sideEffect: true },
    ]);
  });

  test.each([
    ['a byte-order mark', `\ufeff${CLEAN}`],
    ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
    ['comments and document marks', `# plan\n---\n${CLEAN}# end\n---\n`],
    [
      'other spellings',
      CLEAN.replaceAll('- id:', '- task_id:').replaceAll('description', 'goal').replace('depends_on', 'dependencies'),
    ],
    ['one value for a list', CLEAN.replace('[cart]', 'cart')],
    ['keys with no value', `${CLEAN}    outputs:\n    inputs: ~\n`],
    ['x- keys', `x-note: 1\n${CLEAN}    x-ticket: { a: b }\n`],
    ['merge keys', `x-a: &a { timeout: 1m30s, run: no }\n${CLEAN.replace('timeout: 1m30s', '<<: [*a]')}`],
    ['Windows paths', CLEAN.replace('src/cart.ts', '.\\src\\cart.ts')],
  ])('is the same with %s', async (_, text) => {
    expect(accepted(await readYaml(text)).contract).toEqual(accepted(await readYaml(CLEAN)).contract);
  });

  test('keeps the spelling of numbers used as ids, in YAML and JSON', async () => {
    const ids = ['1.1', '1.10', '007', '7', '1e3', '12345678901234567890'];
    const items = ids.map(
      (id, i) => `{ "id": ${id}, "goal": "x", "outputs": ["f${i}"], "depends_on": [${ids[i - 1] ?? ''}] }`,
    );
    for (const reading of [
      await readYaml(`tasks:\n- ${items.join('\n- ')}`),
      await readContractText(`{\n\t"tasks": [${items}]}`, 'p.json'),
    ]) {
      expect(checkReport(reading).criticalPath).toEqual(ids);
    }
  });

  test('reads any id and description alike from YAML, JSON and an object', async () => {
    const text = fc.string({ unit: 'grapheme', minLength: 1 }).map((s) => `a${s}z`.normalize());
    const property = fc.asyncProperty(fc.uniqueArray(text, { minLength: 2, maxLength: 4 }), async (ids) => {
      const value = {
        tasks: ids.map((id, i) => ({ id, description: id, outputs: [`f${i}`], depends_on: ids.slice(0, i) })),
      };
      const { contract } = accepted(await readContractObject(value));
      expect(contract.tasks.map(({ id }) => id)).toEqual(ids);
      expect(accepted(await readYaml(stringify(value))).contract).toEqual(contract);
      expect(accepted(await readContractText(JSON.stringify(value), 'p.json')).contract).toEqual(contract);
    });
    await fc.assert(property, { ...seeded, numRuns: 60 });
  });

  test('may hold functions, which need no files, prefix or check', async () => {
    const run = () => 1;
    const { contract, functions } = accepted(await read([{ id: 'sum', run }]));
    expect(contract.tasks[0]).toMatchObject({ worker: { type: 'function' }, sideEffect: false });
    expect(functions.get('sum')).toBe(run);
  });

  test('protects its own file', async () => {
    const root = scratch({ 'plans/shop.yaml': CLEAN });
    const { contract } = accepted(await readContractFile(join(root, 'plans/shop.yaml'), { root }));
    expect(contract.settings.protectedPaths).toEqual(['troupe.yaml', 'plans/shop.yaml']);
  });

  test('is reported as the check JSON', async () => {
    expect(checkReport(await readYaml(CLEAN))).toEqual({
      ok: true,
      errors: [],
      warnings: [],
      tasks: [
        { id: 'cart', owner: 'cart', depends_on: [] },
        { id: 'seed', owner: 'seed', depends_on: ['cart'] },
      ],
      batches: [['cart'], ['seed']],
      criticalPath: ['cart', 'seed'],
    });
  });
});

describe('a faulty contract', () => {
  test('gets every fault at once, each with its line and column', async () => {
    const reading = await readYaml(`x-slow: &slow { timeout: 20 }
tasks:
  - task_id: a
    <<: *slow
    goal: A
    dependencies: [{}, b, nope]
    outputs: [{ fil: x }, /etc/x]
  - { id: b, description: B, depends_on: a, outputs: [b], retrys: 1 }
`);
    expect(errorsOf(reading).map(({ code, line, column }) => `${line}:${column} ${code}`)).toEqual([
      '1:26 schema',
      '6:20 schema',
      '6:24 cycle',
      '6:27 unknown-dependency',
      '7:15 schema',
      '7:17 schema',
      '7:27 bad-path',
      '8:59 schema',
    ]);
    expect(errorsOf(reading)[0].message).toContain('`20s` or `20m`');
    expect(errorsOf(reading).at(-1).message).toContain('Did you mean "retries"?');
    expect(Object.keys(checkReport(reading).errors[0])).toEqual(['code', 'message', 'file', 'line', 'column']);
  });

  test('is shown with its source line and carets', async () => {
    const [error] = errorsOf(await readYaml(CLEAN.replace('[cart]', '[购物, carts]'))).slice(1);
    expect(
      renderDiagnostic(error, 'error'),
    ).toBe(`error: task "seed" depends on "carts", but no task has that id [unknown-dependency]

  plan.yaml:14:22
  14 |     depends_on: [购物, carts]
     |                        ^^^^^

Did you mean "cart"? Correct the id, then run \`troupe check\`.`);
  });

  test('cannot drive the terminal', async () => {
    const errors = errorsOf(await readYaml(`${CLEAN}    "\x1b[2J\x07": 1\n`));
    expect(errors).toHaveLength(1);
    expect(renderDiagnostic(errors[0], 'error')).not.toMatch(/[^\P{Cc}\n]/u);
  });

  test.each([
    ['an unquoted prefix', CLEAN.replace(/"(\[side.*)"/, '$1'), 'quotes'],
    ['an unquoted glob', `${CLEAN}    allowed_paths: [*.ts]\n`, 'glob'],
    ['a negation that YAML would drop', CLEAN.replace('node seeded.js', '! grep x y'), 'tag'],
    ['a repeated key', `${CLEAN}    run: other\n`, 'twice'],
    ['tabs', 'tasks:\n\t- id: a\n', 'spaces'],
    ['a Markdown fence', `\`\`\`yaml\n${CLEAN}\`\`\``, 'fence'],
    ['a no-break space', CLEAN.replace('run: ', 'run:\u00a0'), 'no-break'],
    ['two documents', `${CLEAN}---\n${CLEAN}`, 'second'],
  ])('with %s is a syntax error that names the cause', async (_, text, cause) => {
    expect(errorsOf(await readYaml(text))[0]).toMatchObject({
      code: 'syntax',
      message: expect.stringContaining(cause),
    });
  });

  test('that is not UTF-8 says so, and one that is not there is an error of its own', async () => {
    const dir = scratch({ 'wide.yaml': Buffer.from(`\ufeff${CLEAN}`, 'utf16le') });
    expect(errorsOf(await readContractFile(join(dir, 'wide.yaml')))[0].message).toContain('UTF-8');
    await expect(readContractFile(join(dir, 'none.yaml'))).rejects.toThrow(TroupeError);
    await expect(readContractFile(dir)).rejects.toThrow('folder');
  });

  test('never makes the reader throw', async () => {
    const edit = fc.tuple(
      fc.nat(CLEAN.length),
      fc.nat(12),
      fc.constantFrom(...'[]{}:-*&!"\n #|>?', '<<: ', '__proto__: ', ''),
    );
    const damaged = fc
      .array(edit, { maxLength: 4 })
      .map((edits) => edits.reduce((text, [at, cut, put]) => text.slice(0, at) + put + text.slice(at + cut), CLEAN));
    const keys = fc.constantFrom(
      'id',
      'outputs',
      'inputs',
      'verification',
      'depends_on',
      'run',
      'timeout',
      'owner',
      'constructor',
    );
    const property = fc.asyncProperty(
      damaged,
      fc.dictionary(keys, fc.jsonValue({ maxDepth: 2 })),
      async (text, fields) => {
        for (const error of errorsOf(await readYaml(text)))
          expect(Math.min(error.line, error.column)).toBeGreaterThan(0);
        const reading = await read([task('a', fields)]);
        if (reading.ok) contractSchema.parse(reading.contract);
        else expect(reading.errors.length).toBeGreaterThan(0);
      },
    );
    await fc.assert(property, seeded);
  });
});

describe('limits', () => {
  const laughs = Array.from({ length: 9 }, (_, i) => `x-${i + 1}: &a${i + 1} [${`*a${i}, `.repeat(9)}]`).join('\n');
  const long = `# ${'x'.repeat(300_000)}\n`;

  test.each([
    ['8 MB', `# ${'x'.repeat(8 * 2 ** 20)}`],
    ['10,000 tasks', `tasks:\n${'- a\n'.repeat(10_001)}`],
    ['10,000 tasks', `{"tasks": [${'1,'.repeat(20_000)} unclosed`],
    ['100 YAML aliases', `x-0: &a0 ha\n${laughs}`],
    // The parser would stop at the open bracket, so these show that the quick first pass refuses them.
    ['10,000 tasks', `{"tasks": [${'1,'.repeat(10_000)} unclosed`],
    ['10,000 tasks', `%YAML 1.2\n---\ntasks: &all\n${'- a\n'.repeat(10_001)}x: [`],
    ['10,000 tasks', `---\n{"tasks": [${'1,'.repeat(10_001)}`],
    ['10,000 tasks', `  tasks:\n${'  - a\n'.repeat(10_001)}  x: [`],
    ['100 YAML aliases', `x-0: &a0 ha\n${laughs}\nx: [`],
    ['100 YAML aliases', `x-a: &a 1\ntasks:\n- x-b: [${'*a,'.repeat(101)}`],
    ['100 YAML aliases', `x-a: &a 1\nx-b: &b\n${'- *a\n'.repeat(50)}tasks:\n- x-c: *b\n  x-d: [*b`],
    ['200 outputs and checks', `${long}tasks:\n- id: a\n- outputs:\n${'  - a\n'.repeat(200)}  verification: [a, `],
    ['200 outputs and checks', `${long}{"tasks": [{"x-a": {"b": 1}, "outputs": [${'{"file": "a"},'.repeat(201)}`],
    ['50,000 values', `${long}tasks:\n- id: a\n  inputs:\n${'    - a\n'.repeat(50_001)}x: [`],
    ['50,000 values', `${long}tasks: [{ outputs: [{ exports: [${'a,'.repeat(50_001)}`],
    ['100 YAML aliases', 'tasks: &all [*all]'],
    ['8 MB', `x-a: &a ${'x'.repeat(100_000)}\ntasks:\n${'- *a\n'.repeat(100)}`],
    [
      '50,000 values',
      `tasks:\n- { id: b, goal: b, outputs: b }\n- { id: a, goal: a, x-a: &a [${'[],'.repeat(600)}], inputs: [${'*a,'.repeat(90)}] }`,
    ],
    ['400 MB of memory', `x-a: |\n a${'\n'.repeat(3e6)} a`],
    ['many YAML documents', '---\n'.repeat(2000)],
    ['64 deep', '['.repeat(100_000)],
  ])('a contract past %s is refused by name', async (limit, text) => {
    expect(errorsOf(await readYaml(text)).map(({ message }) => message)).toEqual([expect.stringContaining(limit)]);
  });

  test.each([
    ['escapes', `a: "${'\\q'.repeat(3000)}"\nb: [`],
    ['brackets', `${']'.repeat(3000)}\n]`],
  ])('reading stops keeping errors after a thousand bad %s', async (_, text) => {
    expect(errorsOf(await readYaml(text))).toMatchObject([{ code: 'syntax', line: 1 }]);
  });

  test.each([
    ['block', (value) => stringify(value)],
    ['unindented', (value) => stringify(value, { indentSeq: false })],
    ['JSON', (value) => JSON.stringify(value, null, 1)],
  ])('a long contract in %s style may have tasks at the limits, and any number of `x-` values', async (_, write) => {
    const full = (id: string) => ({
      'x-notes': { outputs: Array(201).fill(1) },
      ...task(id, { acceptance_criteria: Array(300).fill('It works.') }),
      outputs: Array.from({ length: 199 }, (_, n) => ({
        file: `${id}${n}.js`,
        exports: [{ name: 'a' }, { name: 'b' }],
      })),
      verification: [{ test_passes: 'true' }],
    });
    const tasks = [full('a'), full('b'), task('c', { 'x-data': Array(50_001).fill(1) })];
    accepted(await readYaml(long + write({ tasks, 'x-last': { outputs: Array(201).fill(1) } })));
  });

  test('a short contract past a limit of one task has its other faults listed too', async () => {
    const tasks = [task('a', { outputs: Array.from({ length: 201 }, (_, n) => `a${n}`) }), task('b', { timeout: 'x' })];
    expect(codes(errorsOf(await readYaml(stringify({ tasks }))))).toEqual(['too-large', 'schema']);
  });

  test('every task may use aliases', async () => {
    const tasks = Array.from({ length: 150 }, (_, i) => `- { <<: *d, id: t${i}, outputs: f${i} }`).join('\n');
    expect(
      accepted(await readYaml(`max_tasks: 150\nx-d: &d { goal: x }\ntasks:\n${tasks}`)).contract.tasks,
    ).toHaveLength(150);
  });

  test.each(['&b', '&b 1', '&b [1]', '&b\n  - 1', '&b\n    k: 1', '{ &b k: [*a, *a] }', '\n    &b k: [*a, *a]'])(
    'an anchor written as %j does not count the aliases that follow it',
    async (anchored) => {
      const aliases = (name: string) => `[${`*${name},`.repeat(90)}]`;
      const first = `- id: a\n  goal: x\n  outputs: a\n  x-b: ${anchored}\n  x-c: ${aliases('a')}`;
      accepted(await readYaml(`x-a: &a 1\ntasks:\n${first}\n- { id: b, goal: x, outputs: b, x-d: ${aliases('b')} }`));
    },
  );

  test('a chain of 10,000 is read, and its warnings are capped', async () => {
    const tasks = Array.from({ length: 10_000 }, (_, i) => task(`t${i}`, { depends_on: i ? [`t${i - 1}`] : [] }));
    const report = checkReport(await read(tasks, { max_tasks: 10_000 }));
    expect(report.criticalPath).toHaveLength(10_000);
    expect(codes(report.warnings)).toEqual(Array(20).fill('unused-dependency'));
    expect(report.warnings.at(-1).message).toContain('There are more');
  });
});
