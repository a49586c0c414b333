const CONSENT =
  /\b(y|yes|ok|okay|sure|fine|please|go ahead|(you (may|can) )?(edit|change) (it|them)|just this once|for this task( only)?)\b/gi;

/** Whether the words say yes and nothing else. Any other word may be a condition, or a refusal. */
export function isConsent(text: string): boolean {
  const rest = text.replace(CONSENT, '');
  return rest !== text && /^[\s,.;:!]*$/.test(rest);
}
