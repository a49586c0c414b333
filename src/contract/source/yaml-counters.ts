// Counts taken from YAML's lexemes alone. In an unusual layout they fall short, and the full reading then refuses.

/** A lexeme that is neither space nor comment. */
export interface Word {
  text: string;
  column: number;
  /** How many are open around it. A bracket stands outside its own pair. */
  brackets: number;
  startsLine: boolean;
}

const TASKS_KEY = /^(["']?)tasks\1$/;
const CLAUSES_KEY = /^(["']?)(outputs|verification)\1$/;
const UNREAD_KEY = /^["']?x-/;

/** Follows the list that is a key's value. It takes the words after the key, until another key stands beside that. */
class List {
  private words = 0;
  /** Its first dash, or its bracket. */
  private start: Word | undefined;
  private awaitsItem = false;

  get isOpen(): boolean {
    return this.start !== undefined;
  }

  beginsItem(word: Word): boolean {
    const { text, column, brackets, startsLine } = word;
    if (!text.startsWith('&') && ++this.words === 2 && (text === '-' || text === '[')) this.start = word;
    if (!this.start) return false;
    if (this.start.text === '-') return text === '-' && startsLine && column === this.start.column;
    const isInList = brackets === this.start.brackets + 1;
    const begins = this.awaitsItem && isInList;
    this.awaitsItem = word === this.start || (isInList && text === ',');
    return begins;
  }
}

/** Counts the items of the top `tasks` list. */
export class TaskCounter {
  count = 0;
  private first: Word | undefined;
  private list: List | undefined;

  /** The number of the task that is being read, if one is. */
  get current(): number | undefined {
    return this.list?.isOpen ? this.count : undefined;
  }

  take(word: Word): void {
    const { text, column, brackets, startsLine } = word;
    this.first ??= word;
    const isAtTop =
      this.first.text === '{'
        ? brackets === 1
        : startsLine && column === this.first.column && brackets === 0 && text !== '-';
    if (isAtTop && TASKS_KEY.test(text)) this.list = new List();
    else if (isAtTop && this.list?.isOpen) this.list = undefined;
    else if (this.list?.beginsItem(word)) this.count++;
  }
}

/** Counts the outputs and checks of one task, and those of its values that a dash or a comma marks. */
export class TaskSize {
  clauses = 0;
  values = 0;
  private firstKey: Word | undefined;
  private previous: Word | undefined;
  private list: List | undefined;
  /** From an `x-` key at any depth to the task's next key. */
  private isUnread = false;

  take(word: Word): void {
    const { text } = word;
    if (text === ':' && this.previous) this.takeKey(this.previous);
    if (this.list?.beginsItem(word)) this.clauses++;
    if (this.firstKey && !this.isUnread && (text === '-' || text === ',')) this.values++;
    this.previous = word;
  }

  private takeKey(key: Word): void {
    this.firstKey ??= key;
    const { brackets, column } = this.firstKey;
    if (key.brackets === brackets && (brackets > 0 || key.column === column)) {
      this.list = CLAUSES_KEY.test(key.text) ? new List() : undefined;
      this.isUnread = false;
    }
    this.isUnread ||= UNREAD_KEY.test(key.text);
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
