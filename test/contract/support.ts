import { expect } from 'vitest';
import { readContractObject } from '../../src/contract/read.js';
import type { Reading, ReadOptions } from '../../src/contract/reading.js';

export const seeded = { seed: 20260302, numRuns: 200 };

/** A sound task as a person would write it. */
export function task(id, fields = {}) {
  return { id, description: `Make ${id}`, outputs: [{ file: `src/${id}.ts` }], ...fields };
}

export function accepted(reading: Reading) {
  expect(reading.ok ? [] : reading.errors).toEqual([]);
  return reading as Extract<Reading, { ok: true }>;
}

export function errorsOf(reading: Reading) {
  return reading.ok ? [] : reading.errors;
}

export function codes(diagnostics: { code: string }[]) {
  return diagnostics.map(({ code }) => code);
}

export function read(tasks, settings = {}, options: ReadOptions = {}) {
  return readContractObject({ tasks, ...settings }, { solo: true, ...options });
}

export async function contractOf(tasks, settings = {}, options: ReadOptions = {}) {
  return accepted(await read(tasks, settings, options)).contract;
}

export function dependenciesIn(reading: Reading) {
  return Object.fromEntries(accepted(reading).contract.tasks.map(({ id, dependsOn }) => [id, dependsOn.toSorted()]));
}
