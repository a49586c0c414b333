export function counted(count: number, one: string, many = `${one}s`): string {
  // The first use of a locale costs more than the rest of printing.
  return `${count < 1000 ? count : count.toLocaleString('en')} ${count === 1 ? one : many}`;
}
