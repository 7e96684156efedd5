// What one process remembers of which records there are and when they are due, so that it need not look at every file
// each time. Of the incidents, which may be 100,000, it remembers only the few that have a wake time.
import type { CollectionName, Item } from '../../model/ports/table.ts';
import { IncidentIndex } from './incident-index.ts';
import type { RecordSource } from './index-part.ts';
import type { Writes } from './journal.ts';
import { collectionOf, parseItem } from './record-files.ts';

/** An item without its data, which can be large and is read when it is asked for. */
type Entry = Omit<Item, 'data'>;
type WakeTime = Pick<Item, 'id' | 'wakeAt'>;

interface IncidentWakes {
  readonly byName: Map<string, WakeTime>;
  /** Until then, only some are there. */
  readonly complete: Promise<void>;
}

const entryOf = ({ data, ...entry }: Item): Entry => entry;
const isIncident = (name: string): boolean => name.startsWith('incident-');
const hasExpired = ({ expiresAt }: Pick<Item, 'expiresAt'>, now: number): boolean =>
  expiresAt !== undefined && expiresAt <= now;

export class Catalogue {
  readonly incidents: IncidentIndex;
  /** The file names of all but the incidents. One listing of the folder serves every collection. */
  private otherNames: Set<string> | undefined;
  /** By collection and file name. */
  private readonly entries = new Map<CollectionName, Map<string, Entry>>();
  private incidentWakes: IncidentWakes | undefined;

  constructor(
    indexFolder: string,
    private readonly records: RecordSource,
  ) {
    this.incidents = new IncidentIndex(indexFolder, { ...records, names: () => this.listIncidents() });
  }

  /** In no order. */
  items(collection: CollectionName, idPrefix: string): Item[] {
    const fits = ({ id }: Pick<Item, 'id'>): boolean => id.startsWith(idPrefix);
    const read = (name: string): Item | never[] => this.records.read(name) ?? [];
    if (collection === 'incident') return [...new Set(this.listIncidents())].flatMap(read).filter(fits);
    return [...this.entriesOf(collection)].flatMap(([name, entry]) => (fits(entry) ? read(name) : []));
  }

  async wakeTimes(collection: CollectionName): Promise<Iterable<WakeTime>> {
    if (collection !== 'incident') return this.entriesOf(collection).values();
    const { byName, complete } = (this.incidentWakes ??= this.findIncidentWakes());
    await complete;
    return byName.values();
  }

  async expired(now: number): Promise<Entry[]> {
    // `run` asks for both as it starts. The wake times are the more urgent, and leave the index ready for this.
    await this.wakeTimes('incident');
    const incidents: Entry[] = [];
    await this.incidents.forEach(({ name }, glance) => {
      const item = hasExpired(glance, now) && this.records.read(name);
      if (item) incidents.push(entryOf(item));
    });
    const collections = new Set([...this.namesOfOthers()].map(collectionOf));
    const others = [...collections].flatMap((collection) => [...this.entriesOf(collection).values()]);
    return [...incidents, ...others].filter((entry) => hasExpired(entry, now));
  }

  /** For the commit that follows the last one noted. */
  noteWrites(writes: Writes): void {
    for (const [name, text] of writes) {
      if (isIncident(name)) this.noteIncident(name, text);
      else this.noteOther(name, text);
    }
  }

  /** For when commits have been missed. */
  forget(): void {
    this.otherNames = undefined;
    this.entries.clear();
    this.incidentWakes = undefined;
  }

  private noteIncident(name: string, text: string | null): void {
    const wakes = this.incidentWakes?.byName;
    const item = wakes && parseItem(text ?? undefined);
    if (item?.wakeAt === undefined) wakes?.delete(name);
    else wakes?.set(name, entryOf(item));
  }

  private noteOther(name: string, text: string | null): void {
    if (text === null) this.otherNames?.delete(name);
    else this.otherNames?.add(name);
    const entries = this.entries.get(collectionOf(name));
    const item = entries && parseItem(text ?? undefined);
    if (item) entries.set(name, entryOf(item));
    else entries?.delete(name);
  }

  private findIncidentWakes(): IncidentWakes {
    const byName = new Map<string, WakeTime>();
    const search = this.incidents.forEach(({ name, id }, { wakeAt }) => {
      if (wakeAt !== undefined) byName.set(name, { id, wakeAt });
    });
    const complete = search.catch((error: unknown) => {
      this.incidentWakes = undefined;
      throw error;
    });
    return { byName, complete };
  }

  /** Always from the folder itself. The others' names come with it for nothing. */
  private *listIncidents(): Generator<string> {
    const others = new Set<string>();
    for (const name of this.records.names()) {
      if (isIncident(name)) yield name;
      else others.add(name);
    }
    this.otherNames = others;
  }

  private namesOfOthers(): Set<string> {
    if (this.otherNames) return this.otherNames;
    const others = new Set<string>();
    for (const name of this.records.names()) if (!isIncident(name)) others.add(name);
    return (this.otherNames = others);
  }

  private entriesOf(collection: CollectionName): Map<string, Entry> {
    const known = this.entries.get(collection);
    if (known) return known;
    const entries = new Map<string, Entry>();
    for (const name of this.namesOfOthers()) {
      const item = collectionOf(name) === collection && this.records.read(name);
      if (item) entries.set(name, entryOf(item));
    }
    this.entries.set(collection, entries);
    return entries;
  }
}
