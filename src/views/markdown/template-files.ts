// Where forges keep a pull request's template, and how it is saved.
import { parse } from 'yaml';
import { z } from 'zod';
import { bullets, paragraphs } from '../../contract/manifest/markup.js';

/** Gitea and Forgejo prefer their own folder to GitHub's, and a repository of GitHub's has neither. */
const FOLDERS = ['.forgejo/', '.gitea/', '.github/', '', 'docs/'];
const NAMES = ['.md', '.markdown', '.txt', '', '.yaml', '.yml', '/default.md'].map(
  (end) => `pull_request_template${end}`,
);

export function templateAmong(paths: readonly string[]): string | undefined {
  const found = new Map(
    paths.filter((path) => /pull_request_template/i.test(path)).map((path) => [path.toLowerCase(), path]),
  );
  const usual = FOLDERS.flatMap((folder) => NAMES.flatMap((name) => found.get(folder + name) ?? []));
  // Among several in a folder, only a person can choose.
  const offered = [...found.values()].filter((path) =>
    /^(\.github\/|docs\/)?pull_request_template\/[^/]+\.md$/i.test(path),
  );
  return usual[0] ?? (offered.length === 1 ? offered[0] : undefined);
}

const formSchema = z.object({
  body: z.array(
    z.object({
      type: z.string(),
      attributes: z.object({ label: z.string().optional(), options: z.array(z.unknown()).optional() }).optional(),
    }),
  ),
});
const boxSchema = z.object({ label: z.string() });

/** As Markdown. Of one of Gitea's forms, its labels and boxes; of one that cannot be read, nothing. */
export function templateText(path: string, bytes: Uint8Array): string {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8';
  const text = new TextDecoder(encoding).decode(bytes);
  if (!/\.ya?ml$/i.test(path)) return text;
  try {
    const fields = formSchema.parse(parse(text, { logLevel: 'error' })).body;
    return paragraphs(
      ...fields.flatMap(({ type, attributes: { label, options = [] } = {} }) => [
        label ? `### ${label}` : '',
        type === 'checkboxes' ? bullets(options.map((box) => `[ ] ${boxSchema.parse(box).label}`)) : '',
      ]),
    );
  } catch {
    return '';
  }
}
