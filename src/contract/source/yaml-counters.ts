// Counts taken from YAML's lexemes alone. In an unusual layout they fall short, and the full reading then refuses.

/** A lexeme that is neither space nor comment. */
export interface Word {
  text: string;
  column: number;
  /** How many are open around it. A bracket stands outside its own pair. */
  brackets: number;
  startsLine: boolean;
}

const TASKS_KEYS = new Set(['tasks', '"tasks"', "'tasks'"]);

/** Counts the items of the top `tasks` list. */
export class TaskCounter {
  count = 0;
  private first: Word | undefined;
  private sinceKey = Number.POSITIVE_INFINITY;
  /** The list's first dash, or its bracket. */
  private list: Word | undefined;
  private awaitsItem = false;

  /** The number of the task that is being read, if one is. */
  get current(): number | undefined {
    return this.list && this.count;
  }

  take(word: Word): void {
    const { text, column, brackets, startsLine } = word;
    this.first ??= word;
    const isAtTop =
      this.first.text === '{'
        ? brackets === 1
        : startsLine && column === this.first.column && brackets === 0 && text !== '-';
    if (isAtTop) this.list = undefined;
    if (isAtTop && TASKS_KEYS.has(text)) this.sinceKey = 0;
    else if (!text.startsWith('&')) this.sinceKey++;
    if (this.sinceKey === 2 && (text === '-' || text === '[')) this.list = word;
    if (this.list?.text === '-') this.count += Number(text === '-' && startsLine && column === this.list.column);
    else if (this.list) {
      const isInList = brackets === this.list.brackets + 1;
      this.count += Number(this.awaitsItem && isInList);
      this.awaitsItem = word === this.list || (isInList && text === ',');
    }
  }
}

interface Anchor {
  /** That its value expands. */
  aliases: number;
  brackets: number;
  /** The key or dash whose value it names. */
  holder: Word | undefined;
  isOnItsLine: boolean;
}

/** Counts the aliases that one task expands, or outside the tasks, that one alias does. */
export class AliasCounter {
  count = 0;
  private readonly anchors = new Map<string, Anchor>();
  /** Those whose value is being read, the innermost last. */
  private readonly open: Anchor[] = [];
  private task: number | undefined;
  private holder: Word | undefined;
  private previous: Word | undefined;

  take(word: Word, task: number | undefined): void {
    const { text, brackets } = word;
    if (task === undefined || task !== this.task) this.count = 0;
    this.task = task;
    this.closeBefore(word);
    if (text === '-' || text === '?') this.holder = word;
    else if (text === ':') this.holder = word.startsLine ? word : this.previous;
    else if (text.startsWith('&')) {
      const anchor = { aliases: 0, brackets, holder: this.holder, isOnItsLine: true };
      this.anchors.set(text.slice(1), anchor);
      this.open.push(anchor);
    } else if (text.startsWith('*')) {
      const expanded = 1 + (this.anchors.get(text.slice(1))?.aliases ?? 0);
      this.count += expanded;
      this.addToInnermost(expanded);
    }
    this.previous = word;
  }

  private closeBefore(word: Word): void {
    for (let anchor = this.open.at(-1); anchor; anchor = this.open.at(-1)) {
      if (word.startsLine) anchor.isOnItsLine = false;
      if (!endsValue(word, anchor)) return;
      this.open.pop();
      this.addToInnermost(anchor.aliases);
    }
  }

  private addToInnermost(aliases: number): void {
    const anchor = this.open.at(-1);
    if (anchor) anchor.aliases += aliases;
  }
}

function endsValue({ text, column, brackets, startsLine }: Word, anchor: Anchor): boolean {
  if (brackets !== anchor.brackets) return brackets < anchor.brackets;
  if (brackets > 0) return text === ',' || text === ':';
  // An anchor before a key names the key alone.
  if (!startsLine) return text === ':' && anchor.isOnItsLine;
  if (!anchor.holder) return false;
  // A key's list may stand as far left as the key.
  const isListOfKey = text === '-' && anchor.holder.text !== '-';
  return column < anchor.holder.column + (isListOfKey ? 0 : 1);
}
