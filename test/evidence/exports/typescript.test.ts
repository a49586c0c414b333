import { describe, expect, test } from 'vitest';
import { findExport } from '../../../src/evidence/exports/find-export.js';
import { scratch } from '../../support/scratch.js';

// A small standard library keeps each case quick.
const tsconfig = JSON.stringify({ compilerOptions: { lib: ['es5', 'es2015.promise'] } });

function ask(signature, source, { name = 'x', files = {}, others = [] } = {}) {
  const root = scratch({ 'tsconfig.json': tsconfig, 'src/m.ts': source, ...files });
  return findExport({ root, file: 'src/m.ts', name, signature, others });
}

const ADD = 'export function x(a: number): number { return a; }';
const STACK =
  'class x<T> { constructor(limit: number); push(item: T): this; readonly size: number; static of(): x<string> }';
const stack = (from = '', to = '') =>
  `export class x<U> { #a = 1; private items: U[] = []; constructor(private max: number) {} static of() { return new x<string>(1); }
    get size(): number { return 0; } push(value: U): this { return this; } }`.replace(from, to);
const OVERLOADS = 'function x(a: string): string; function x(a: number): number';
const MISSING = "import type { A, B } from 'not-installed';";

describe('a signature as people write it', () => {
  test.each([
    'function x(a: number): number',
    'export declare function x(a: number): number;',
    'export function x(a: number): number { return a + 1; }',
    'function x(a: number): number { ... }',
    'function x(\r\n  other: number, // why\r\n): number',
    'x(a: number): number',
    'export x(a: number): number;',
    '(a: number) => number',
    '(a: number): number',
    'function (a: number): number',
    'x: (a: number) => number',
    'const x: (a: number) => number',
    'export const x = (a: number): number => ...',
    'function x(a: number)',
  ])('%s', (signature) => {
    expect(ask(signature, `\n${ADD}`)).toEqual({ line: 2, found: 'x: (a: number) => number' });
    expect(ask(signature, ADD.replace('a: number', 'a: any')).problem).toContain('the types differ');
  });

  test('is refused if it is not TypeScript', () => {
    expect(ask('adds two numbers', ADD).problem).toContain('correct the contract');
  });
});

test.each([
  [undefined, 'export const x = 1'],
  ['class x', 'export class x { a = 1 }'],
  ['`function x(): void`', 'export function x() {}'],
  [
    'x(a: 1): 1\nx(a: 2): 2',
    'export function x(a: 1): 1; export function x(a: 2): 2; export function x(a) { return a }',
  ],
  [
    'x<T>(a: T): T extends Promise<infer U> ? U : T',
    'export function x<T>(a: T): T extends Promise<infer U> ? U : T {}',
  ],
  ['function x(a: number): number', 'export const x = (b: number) => b'],
  ['function x(a: number): number', 'const y = function (b: number) { return b }; export { y as x }'],
  ['function x(a: number): number', `\ufeff// note\r\n${ADD} // no line end`],
  ['function x(a?: number): void', 'export function x(a = 1) {}'],
  ['function x(o: { a: 1; b: 2 }): void', 'export function x({ a }: { b: 2, a: 1 }) {}'],
  ['function x(a: Array<string | number>): void', 'export function x(a: (number | string)[]) {}'],
  ['async function x(): Promise<string>', "export const x = async () => ''"],
  ['async x(): Promise<string>', "export function x() { return Promise.resolve('') }"],
  ['function x<T extends object>(a: T): T', 'export function x<U extends object>(a: U) { return a }'],
  ['function x(a: any): any', 'export function x(a: any) { return a }'],
  [
    OVERLOADS,
    'export function x(s: string): string; export function x(n: number): number; export function x(a: any) { return a }',
  ],
  ['interface x { a: string; f(n: number): void }', 'export type x = { f: (m: number) => void; /** doc */ a: string }'],
  ['interface x { a: 1; b: 2 }', 'interface A { a: 1 } export interface x extends A { b: 2 }'],
  ['interface x<T = string> { next?: x<T>; v: T }', 'export interface x<V = string> { v: V; next?: x<V> }'],
  ["type x = 'a' | 'b'", 'export type x = "b" | "a"'],
  ["'a' | 'b'", 'export type x = "b" | "a"'],
  ['{ a: string }', 'export interface x { a: string }'],
  ['type x<T> = T extends Promise<infer U> ? U : T', 'export type x<T> =\n T extends Promise<infer U> ? U : T'],
  ['type x<T> = { [K in keyof T]: T[K][] }', 'export type x<V> = { [P in keyof V]: V[P][] }'],
  ['type x = { a: number }', 'export const x = 1; export type x = { a: number }'],
  ['const x: number', 'export const x = 5'],
  ['const x = 5', 'export const x = 5'],
  ['const x: readonly string[]', 'export const x: ReadonlyArray<string> = []'],
  ["enum x { A = 'a', B = 'b' }", 'export enum x { B = "b", A = "a" }'],
  [STACK, stack()],
  ['class x extends Error { code: string }', "export class x extends Error { code = '' }"],
  ['abstract class x { abstract f(): void }', 'export abstract class x { abstract f(): void }'],
  ['export default function x(a: number): void', 'export default function (a: number) {}'],
  ['export default class x { a: x }', 'export default class x { a = new x() }'],
  ['interface O { a: 1 } function x(o: O): void', 'export function x(o: { a: 1 }) {}'],
  ['function x(a: A): B[]', `${MISSING} export const x = (b: A): B[] => []`],
])('%s matches %s', (signature, source) => {
  expect(ask(signature, source).problem).toBeUndefined();
});

test.each([
  ['function x(a: number): number', 'export function x(a: number | string) { return 1 }'],
  ['function x(a: number): number', 'export function x(a: 1): number { return 1 }'],
  ['function x(a: number): number', 'export function x(a: number): 1 { return 1 }'],
  ['function x(a: number): number', 'export function x(a: number): any {}'],
  ['function x(a: number): number', 'export function x(a) { return 1 }'],
  ['function x(a: number): number', 'export function x(a?: number) { return 1 }'],
  ['function x(a: number): number', 'export function x(a: number, b?: number) { return 1 }'],
  ['function x(a: number): number', 'export function x() { return 1 }'],
  ['function x(a: number): number', 'export function x(...a: number[]) { return 1 }'],
  ['function x(a: number): number', 'export async function x(a: number) { return 1 }'],
  ['function x(a: number): number', 'export function x(a: number): number | null { return 1 }'],
  ['function x(a: number): number', 'export const x: any = 1'],
  ['function x(a: number): number', 'export const x = 1 as never'],
  ['function x(): Promise<{ a: string[] }>', 'export async function x() { return { a: [] as any[] } }'],
  ['function x(a: unknown): void', 'export function x(a: any) {}'],
  ['function x(a: unknown): a is string', 'export function x(a: unknown): boolean { return true }'],
  ['function x(a: readonly string[]): void', 'export function x(a: string[]) {}'],
  ['function x<T>(a: T): T', 'export function x(a: any) { return a }'],
  ['function x<T extends object>(a: T): T', 'export function x<T>(a: T) { return a }'],
  ['function x<A, B>(a: A, b: B): A', 'export function x<A, B>(a: A, b: B) { return b }'],
  [OVERLOADS, 'export function x(a: string): string; export function x(a: any) { return a }'],
  ['interface x { a: string }', 'export interface x { a?: string }'],
  ['interface x { a: string }', 'export interface x { a: string; b?: 1 }'],
  ['interface x { a: string }', 'export interface x { readonly a: string }'],
  ['interface x { a: string }', 'export interface x { a: string; [key: string]: string }'],
  ['interface x { a: string }', 'export type x = any'],
  ['interface x { a: string }', 'export interface x<T = 1> { a: string }'],
  ['interface x { f(a: string): void }', "export interface x { f(a: 'a'): void }"],
  ['interface x<T = string> { a: T }', 'export interface x<T = number> { a: T }'],
  ['interface x { next: x; v: 1 }', 'export interface x { next: any; v: 1 }'],
  ["type x = 'a' | 'b'", "export type x = 'a' | 'b' | 'c'"],
  ['const x: number', 'export const x: 5 = 5'],
  ['const x: number', "export const x = '5'"],
  ['const x = 5', 'export const x = 6'],
  ['enum x { A, B }', 'export enum x { B, A }'],
  ['enum x { A }', 'export enum x { A, B }'],
  ['enum x { A }', 'export const x = { A: 0 }'],
  [STACK, stack('max: number', 'max?: number')],
  [STACK, stack('value: U', 'value: any')],
  [STACK, stack('private items', 'items')],
  [STACK, stack('push', 'private push')],
  [STACK, stack('new x<string>', 'new x<number>')],
  [STACK, stack('constructor', 'private constructor')],
  [STACK, stack('export class', 'export abstract class')],
  [STACK, stack('get size(): number { return 0; }', 'size = 0;')],
  ['class x { constructor(a: 1); constructor(a: 2) }', 'export class x { constructor(a: 2) {} }'],
])('%s differs from %s', (signature, source) => {
  expect(ask(signature, source).problem).toContain('the types differ');
});

test.each([
  [undefined, '// export const x = 1\nexport const y = "export const x = 1"', 'it exports y'],
  [undefined, 'function x() {}', 'it exports nothing'],
  [undefined, 'export { x }', 'not defined'],
  [undefined, "export { x } from './gone.js'", 'not defined'],
  [undefined, 'export declare const x: number', 'does not define it'],
  [undefined, 'export function x(): void', 'does not define it'],
  [undefined, 'export function x() {', 'syntax error'],
  ['function x(): void', 'function x() {} export type { x }', 'only as a type'],
  ['function x(): void', 'export type x = () => void', 'only as a type'],
  ['interface x { a: 1 }', 'export const x = { a: 1 } as const', 'not a type'],
  ['class x {}', 'export const x = {}', 'not a class'],
  ['function x(a: Nowhere): void', 'export function x(a: any) {}', 'names Nowhere'],
  ['function x(a: Nowhere[]): void', 'export function x(a: Nowhere[]) {}', 'names Nowhere'],
  ['function x(a: A): void', `${MISSING} export function x(a: B) {}`, 'cannot be resolved'],
  ['function x(a: A): void', `${MISSING} export function x(a: any) {}`, 'cannot be resolved'],
  ['function x(a: any): void', `${MISSING} export function x(a: A) {}`, 'cannot be resolved'],
  ['function x(a: A | null): void', `${MISSING} export function x(a: A) {}`, 'cannot be resolved'],
  ['function x(a: A, b: B): void', `${MISSING} export function x(a: B, b: A) {}`, 'cannot be resolved'],
  [
    'function x(a: P): void',
    `${MISSING} interface P { v: A } interface Q { v: B } export function x(a: Q) {}`,
    'cannot be resolved',
  ],
  ['interface x extends A { v: 1 }', `${MISSING} export interface x extends B { v: 1 }`, 'cannot be resolved'],
  ['function x(a: import("gone").A): void', 'export function x(a: import("gone").B) {}', 'cannot be resolved'],
  ['function x(a: N.A): void', "import * as N from 'gone'; export function x(a: N.B) {}", 'cannot be resolved'],
])('%s is not met by %s', (signature, source, why) => {
  expect(ask(signature, source).problem).toContain(why);
});

describe('names in a signature', () => {
  const money = 'export interface Money { cents: number }\nexport function x(a: Money): Money { return a }';
  const signature = 'function x(a: Money): Money';

  test.each([
    "export { x } from './money.js'",
    "export * from './money'",
    "import { x } from './money.ts'; export { x }",
  ])('resolve where the export is defined: %s', (source) => {
    const files = { 'src/money.ts': money };
    expect(ask(signature, `\n\n${source}`, { files })).toEqual({ line: 3, found: 'x: (a: Money) => Money' });
    expect(ask('function x(a: Money): number', source, { files }).problem).toContain('the types differ');
  });

  test('resolve to what the module passes on', () => {
    const source = "export type { Money } from './money.js'; export const x = (a: { cents: number }) => a";
    expect(ask(signature, source, { files: { 'src/money.ts': money } }).problem).toBeUndefined();
  });

  test('resolve to other declared signatures before globals', () => {
    const others = [
      { name: 'Date', signature: 'interface Date { day: Day }' },
      { name: 'Day', signature: 'type Day = number' },
    ];
    expect(ask('x(a: Date): void', 'export function x(a: { day: number }) {}', { others }).problem).toBeUndefined();
    expect(ask('x(a: Date): void', 'export function x(a: Date) {}', { others }).problem).toContain('the types differ');
  });

  test('follow the paths of a referenced tsconfig, with null checks on though it turns them off', () => {
    const files = {
      'tsconfig.json': '{ "files": [], "references": [{ "path": "./tsconfig.app.json" }] }',
      'tsconfig.app.json':
        '{ // app\n "compilerOptions": { "lib": ["es5"], "strictNullChecks": false, "baseUrl": ".", "paths": { "@/*": ["lib/*"] } }, }',
      'lib/money.ts': money,
    };
    const source = "import type { Money } from '@/money'; export function x(a: Money) {}";
    expect(ask('x(a: { cents: number }): void', source, { files }).problem).toBeUndefined();
    expect(ask('x(a: Money | null): void', source, { files }).problem).toContain('the types differ');
  });

  test('may be global types that the project installed', () => {
    const files = { 'node_modules/@types/host/index.d.ts': 'interface Bytes { length: number }' };
    expect(ask('x(a: Bytes): void', 'export function x(a: Bytes) {}', { files }).problem).toBeUndefined();
  });
});

test('a default export is named default', () => {
  const source = 'const f = (a: number) => a; export default f';
  expect(ask('(a: number) => number', source, { name: 'default' }).problem).toBeUndefined();
  expect(ask('function f(a: string): string', source, { name: 'default' }).problem).toContain('the types differ');
});
