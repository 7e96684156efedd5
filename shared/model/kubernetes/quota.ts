import * as z from 'zod';
import { maybe, textMap } from './lenient.ts';
import { objectSchema } from './meta.ts';

export const quotaSchema = objectSchema.extend({ status: maybe(z.looseObject({ hard: textMap, used: textMap })) });
