const MARKDOWN_FILE = /\.(md|markdown)$/i;
/** Also a copy such as plan.yaml.bak. */
const DATA_FILE = /\.(ya?ml|json[lc5]?|ndjson)(\.\w+|~)?$/i;
const COMMENT_LINE = /^[ \t]*(\/\/|#|---).*/gm;
const JSON_START = /^(\{\s*(["'“]|\w+\s*:)|\[\s*[{"])/;
/** Above a checklist, `tasks:` is only a heading. */
const CONTRACT_LINE = /^[ \t]*(tasks:(?!\s*- \[.\] )|- (task_)?id:)/m;
const CONTRACT_START = /^tasks:\s*- \w+:/;

/** Markdown or plain text, which a planner may be given. What is meant as YAML or JSON is not, however faulty. */
export function isProse(file: string, text: string): boolean {
  // Markdown may quote a contract, so only its start counts.
  if (MARKDOWN_FILE.test(file)) return !JSON_START.test(text.trimStart()) && !CONTRACT_START.test(text.trimStart());
  return !(
    DATA_FILE.test(file) ||
    CONTRACT_LINE.test(text) ||
    JSON_START.test(text.replace(COMMENT_LINE, '').trimStart())
  );
}
