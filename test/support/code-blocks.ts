import { readFileSync } from 'node:fs';

/** The text of each fenced block on a Markdown page. `language` is a pattern, and `page` is relative to the project. */
export function codeBlocks(page: string, language: string): string[] {
  const markdown = readFileSync(new URL(`../../${page}`, import.meta.url), 'utf8');
  const block = new RegExp(`^ *\`\`\`${language}\\n(.*?)^ *\`\`\``, 'gms');
  return [...markdown.matchAll(block)].map(([, text]) => text);
}
