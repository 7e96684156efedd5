// What a message says, before any one medium's markup. Every text in it may come from a cluster.
import type { Link } from '../model/links.ts';
import type { Button } from '../model/slack-buttons.ts';

export interface Content {
  readonly tone: 'trouble' | 'caution' | 'action' | 'alarm' | 'good';
  /** podmedic's own words, as in "Gave up". */
  readonly headline: string;
  /** What it is about, as in "Deployment/web in shop on prod (out-of-memory)". */
  readonly subject: string;
  readonly parts: readonly Part[];
  readonly footer: string;
  /** Their names are the operator's, and their addresses are safe to set into any markup. */
  readonly links?: readonly Link[];
  readonly buttons?: readonly Offer[];
}

/** A button, and the value that a press of it sends. */
export interface Offer {
  readonly button: Button;
  readonly value: string;
}

/** `verbatim` is set in a fixed font: evidence, or a command to copy. */
export interface Part {
  readonly style: 'prose' | 'verbatim';
  readonly lines: readonly string[];
}

export function part(style: Part['style'], ...lines: (string | false | undefined)[]): Part[] {
  const present = lines.filter((line): line is string => typeof line === 'string' && line !== '');
  return present.length > 0 ? [{ style, lines: present }] : [];
}

export const titleOf = ({ headline, subject }: Content): string => `${headline}: ${subject}`;
