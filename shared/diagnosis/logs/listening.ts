// Where a program says that it listens.
export interface ListeningPort {
  readonly port: number;
  /** Only the pod itself can reach it, and a probe comes from outside. */
  readonly isLoopback: boolean;
  readonly line: string;
}

const ANNOUNCES =
  /\b(?:listen(?:ing|s)?|serving|(?:running|started|starting|initialized|available|bound)\b[^:]{0,60}?\b(?:on|at|with|to)|ready to accept \w{1,12} on)\b(?<where>.{1,160})/i;
const HOST_AND_PORT =
  /(?<host>localhost|\d{1,3}(?:\.\d{1,3}){3}|\[[\da-f:]{0,39}\]|(?<=[\s"'=/])[*+]?|::):(?<port>\d{2,5})\b(?![:.]\d)/i;
const BARE_PORT =
  /\bports?(?:\(s\))?"?[:= ]{1,3}"?(?<port>\d{2,5})\b|^(?: on| at)? (?<plain>\d{2,5})\b(?![:.-]\d| ?(?:ms|[a-z]))/i;
/** A side door opens early, and says nothing of the main one. A failure to listen, or a call to another, is neither. */
const ANOTHER_MATTER =
  /debug|dt_socket|jdwp|jmx|pprof|metrics|prometheus|\bfail|\berror|\bunable|\bconnect(?:ing|ed)\b|\bwaiting/i;

export function listeningIn(lines: readonly string[]): ListeningPort[] {
  return lines.flatMap((line) => {
    const where = ANNOUNCES.exec(line)?.groups?.where ?? '';
    const { host = '', port, plain } = (HOST_AND_PORT.exec(where) ?? BARE_PORT.exec(where))?.groups ?? {};
    const number = Number(port ?? plain);
    if (!(number > 0 && number < 65_536) || ANOTHER_MATTER.test(line)) return [];
    return {
      port: number,
      isLoopback: /^(?:localhost|127\.|\[::1\])/i.test(host) || /"127\.0\.0\.1"/.test(where),
      line,
    };
  });
}
