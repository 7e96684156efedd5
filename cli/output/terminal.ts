export interface Terminal {
  readonly colour: boolean;
  readonly width: number;
}

export function terminal(): Terminal {
  const { NO_COLOR, FORCE_COLOR, TERM } = process.env;
  const { isTTY, columns } = process.stdout;
  const wanted = FORCE_COLOR ? FORCE_COLOR !== '0' : isTTY && TERM !== 'dumb';
  // In a pipe, a line stays whole for grep.
  return { colour: !NO_COLOR && wanted, width: isTTY ? Math.min(Math.max(columns, 60), 120) : Infinity };
}
