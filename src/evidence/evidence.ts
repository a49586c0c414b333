import { z } from 'zod';
import { sandboxedSchema } from '../common/access.js';

const seen = {
  /** The git tree that it was taken on. Null only for a function task with no files. */
  tree: z.string().nullable(),
  passed: z.boolean(),
  /** Why it did not pass, in one sentence. */
  problem: z.string().optional(),
};

/** Absent where the sandbox was off. */
const sandbox = sandboxedSchema.optional();
const paths = z.array(z.string()).optional();
const findingSchema = z.object({ file: z.string().optional(), line: z.number().optional(), text: z.string() });

/** Something that the runtime saw for itself. */
export const evidenceSchema = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('file'), path: z.string(), sha256: z.string().nullable(), ...seen }),
  z.object({
    kind: z.literal('export'),
    path: z.string(),
    line: z.number().nullable(),
    name: z.string(),
    found: z.string().optional(),
    ...seen,
  }),
  z.object({
    kind: z.literal('command'),
    command: z.string(),
    exitCode: z.number().nullable(),
    durationMs: z.number(),
    output: z.string(),
    /** Where `output` is only the end: the log that has all of it, and between which bytes. */
    logged: z.object({ file: z.string(), from: z.number(), to: z.number() }).optional(),
    /** `base` marks the run of a `reproduces` check before the change, which passes by failing. */
    on: z.literal('base').optional(),
    /** It failed, then passed on the same tree. */
    flaky: z.boolean().optional(),
    /** When it failed another check ran beside it, and when it passed none did. */
    alone: z.boolean().optional(),
    /** Tests that fail here and failed on the base too, which therefore do not count. */
    knownFailures: z.array(z.string()).optional(),
    /** On a base: it did not run again, since it passed at this time on the same tree and conditions. */
    remembered: z.string().optional(),
    /** It ran in a clean room. */
    clean: z.boolean().optional(),
    /** What it had beside the commit and its dependencies: copies, siblings, and what these two commands made. */
    given: z.object({ copied: paths, siblings: paths, setup: paths, build: paths }).optional(),
    /** The files that it should have left alone, and a commit with them as it left them, if the change may take that in. */
    rewrote: paths,
    rewritten: z.string().optional(),
    sandbox,
    ...seen,
  }),
  /** A clean room's. `instead` says where it was not a fresh install from a lockfile, and what was done. */
  z.object({
    kind: z.literal('install'),
    commands: z.array(z.string()),
    instead: z.array(z.string()),
    sandbox,
    ...seen,
  }),
  /** The worker was in a sandbox. It always passes: the checks say whether a denial mattered. */
  z.object({ kind: z.literal('worker'), sandbox: sandboxedSchema, ...seen }),
  z.object({
    kind: z.literal('boundary'),
    /** The paths that were refused; none when it passed. */
    paths: z.array(z.string()),
    /** The check whose rewrite the change has taken in. */
    rewrittenBy: z.string().optional(),
    ...seen,
  }),
  z.object({ kind: z.literal('secret'), path: z.string(), line: z.number(), rule: z.string(), ...seen }),
  z.object({ kind: z.literal('manual'), text: z.string(), who: z.string(), when: z.string(), ...seen }),
  z.object({ kind: z.literal('review'), agent: z.string(), findings: z.array(findingSchema), sandbox, ...seen }),
  z.object({ kind: z.literal('result'), value: z.unknown(), ...seen }),
]);
export type Evidence = z.infer<typeof evidenceSchema>;
