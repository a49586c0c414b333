// YAML as plain data. The library's `toJS` loses how numbers are spelt, and looks up each alias by a scan.
import {
  type Alias,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  type Node,
  type Pair,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import { limits } from '../../common/limits.js';
import { type Diagnostic, diagnostic, type Place } from '../diagnostic.js';
import { isRecord, type KeyPath, MOST_ERRORS, quote, refusal, type Source } from './source.js';
import { type Placer, placer } from './text.js';
import { parseYaml } from './yaml-document.js';
import { tooManyAliases } from './yaml-size.js';

export function yamlSource(text: string, file: string): Source {
  const place = placer(text, file);
  return new YamlSource(parseYaml(text, place).contents, place);
}

class YamlSource implements Source {
  readonly value: unknown;
  readonly errors: Diagnostic[] = [];
  private readonly anchors = new Map<string, Node>();
  private readonly targets = new Map<Alias, Node>();
  private aliasesInEntry = 0;
  private openAliases = 0;
  private expandedSize = 0;

  constructor(
    private readonly root: Node | null,
    private readonly place: Placer,
  ) {
    this.value = this.plain(root, 0);
  }

  locate(path: KeyPath, part?: 'key'): Place {
    let node: unknown = this.root;
    let shown = node;
    for (const step of path) {
      const parent = this.resolved(node);
      const pair = isMap(parent) ? this.pairOf(parent, String(step)) : undefined;
      // One value may stand for a list of one.
      if (!pair && !isSeq(parent) && step === 0) continue;
      node = pair ? pair.value : isSeq(parent) && typeof step === 'number' ? parent.items[step] : undefined;
      if (!pair && !node) break;
      shown = pair && (part === 'key' || !isScalar(node) || !node.source) ? pair.key : node;
    }
    return this.placeOf(shown);
  }

  private plain(node: unknown, depth: number): unknown {
    if (!isNode(node)) return null;
    // Depth 2 is one task, or one item of a setting.
    if (depth <= 2 && this.openAliases === 0) this.aliasesInEntry = 0;
    if (isAlias(node)) return this.expand(node, depth);
    if (node.anchor && this.openAliases === 0) this.anchors.set(node.anchor, node);
    this.count(node);
    if (isScalar(node)) return this.scalar(node);
    return isSeq(node) ? node.items.map((item) => this.plain(item, depth + 1)) : this.map(node, depth);
  }

  private scalar(node: Scalar): unknown {
    if (node.tag?.startsWith('!')) {
      this.report(node, `YAML takes ${quote(node.tag)} for a tag and drops it`, 'Put the whole text in quotes.');
    }
    const respelt = typeof node.value === 'number' && String(node.value) !== node.source;
    return respelt ? node.source : node.value;
  }

  private map(node: YAMLMap, depth: number): Record<string, unknown> {
    const entries = new Map<string, unknown>();
    const merged: unknown[] = [];
    for (const pair of node.items) {
      const key = String(this.plain(pair.key, depth + 1));
      const value = this.plain(pair.value, depth + 1);
      if (key === '<<' && [value].flat().every(isRecord)) merged.push(value);
      else if (!entries.has(key)) entries.set(key, value);
      else
        this.report(pair.key, `the key ${quote(key)} stands twice`, 'Remove one, or start a new list item with "- ".');
    }
    for (const [key, value] of merged.flat().filter(isRecord).flatMap(Object.entries)) {
      if (!entries.has(key)) entries.set(key, value);
    }
    return Object.fromEntries(entries);
  }

  private expand(alias: Alias, depth: number): unknown {
    const target = this.targets.get(alias) ?? this.anchors.get(alias.source);
    if (!target) {
      const problem = `YAML takes ${quote(`*${alias.source}`)} for an alias, but no anchor above it has that name`;
      throw refusal('syntax', problem, 'If it is a glob, put it in quotes.', this.placeOf(alias));
    }
    if (++this.aliasesInEntry > limits.aliasesPerTask) throw tooManyAliases(this.placeOf(alias));
    this.targets.set(alias, target);
    this.openAliases++;
    const value = this.plain(target, depth);
    this.openAliases--;
    return value;
  }

  private count(node: Node): void {
    if (this.openAliases === 0) return;
    this.expandedSize += 4 + (isScalar(node) ? (node.source?.length ?? 0) : 0);
    if (this.expandedSize <= limits.contractBytes) return;
    const problem = `YAML aliases expand the contract past the limit of ${limits.contractBytes / 2 ** 20} MB`;
    throw refusal('too-large', problem, 'Move long text into files and list them under `inputs`.', this.placeOf(node));
  }

  private pairOf(map: YAMLMap, key: string): Pair | undefined {
    const named = (name: string): Pair[] => map.items.filter((pair) => isScalar(pair.key) && pair.key.source === name);
    const merged = (): unknown[] => named('<<').flatMap(({ value }) => (isSeq(value) ? value.items : [value]));
    const bases = (): YAMLMap[] =>
      merged()
        .map((node) => this.resolved(node))
        .filter(isMap);
    return (
      named(key)[0] ??
      bases()
        .map((base) => this.pairOf(base, key))
        .find(Boolean)
    );
  }

  private resolved(node: unknown): unknown {
    return isAlias(node) ? this.targets.get(node) : node;
  }

  private report(node: unknown, problem: string, advice: string): void {
    if (this.openAliases > 0 || this.errors.length === MOST_ERRORS) return;
    this.errors.push(diagnostic('syntax', problem, advice, this.placeOf(node)));
  }

  private placeOf(node: unknown): Place {
    return isNode(node) && node.range ? this.place(node.range[0], node.range[1]) : this.place(0);
  }
}
