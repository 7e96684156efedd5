import js from '@eslint/js';
import { defineConfig } from 'eslint/config';
import tseslint from 'typescript-eslint';

const ENTRY_POINTS = ['cli', 'exporter', 'functions', 'infra'];

/** Top to bottom. A folder may import only from the rows below its own. */
const LAYERS = [
  ENTRY_POINTS,
  ['adapters'],
  ['engine', 'delivery', 'deploy'],
  ['guards', 'notices'],
  ['actions', 'policy'],
  ['diagnosis'],
  ['redaction'],
  ['model'],
];
const MAY_DO_IO = [...ENTRY_POINTS, 'adapters'];
const USE_A_TRANSITION = 'Change an incident or an attempt through a named transition in shared/engine/incident/.';

function importRules(folder, row) {
  const forbidden = LAYERS.slice(0, row + 1)
    .flat()
    .filter((other) => other !== folder);
  const patterns = [
    {
      regex: `^(\\.\\./)+(shared/)?(${[...forbidden, 'test', 'scripts'].join('|')})/`,
      message: 'Imports point downwards only: see LAYERS in eslint.config.js.',
    },
  ];
  if (!MAY_DO_IO.includes(folder)) {
    patterns.push({
      regex: '^(node:(fs|net|http|https|child_process)|@aws-sdk/|@kubernetes/|@slack/(web-api|webhook))',
      allowTypeImports: true,
      message: 'I/O belongs in an adapter, behind a port.',
    });
  }
  return {
    files: [ENTRY_POINTS.includes(folder) ? `${folder}/**` : `shared/${folder}/**`],
    rules: { 'no-restricted-imports': ['error', { patterns }] },
  };
}

export default defineConfig(
  { ignores: ['dist/', 'cdk.out/', 'coverage/', 'test/fixtures/'] },
  js.configs.recommended,
  { files: ['**/*.{js,mjs}'], languageOptions: { globals: { console: 'readonly', process: 'readonly' } } },
  {
    files: [`{${ENTRY_POINTS.join(',')},shared,scripts}/**/*.ts`],
    extends: [tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true, tsconfigRootDir: import.meta.dirname } },
    rules: {
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['test/**/*.ts', 'examples/**/*.ts', '*.ts'],
    extends: [tseslint.configs.recommended],
    rules: {
      '@typescript-eslint/no-explicit-any': 'off',
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true }],
    },
  },
  {
    files: ['shared/**/*.ts'],
    rules: {
      'no-restricted-properties': [
        'error',
        { object: 'process', property: 'env', message: 'Only entry points read the environment.' },
      ],
    },
  },
  {
    files: [`{${ENTRY_POINTS.join(',')},shared}/**/*.ts`],
    ignores: ['shared/engine/incident/{change,*-transitions}.ts'],
    rules: {
      'no-restricted-syntax': [
        'error',
        { selector: 'ImportDeclaration[source.value=/\\u002Fchange\\.ts$/]', message: USE_A_TRANSITION },
        {
          selector:
            'CallExpression[callee.object.name="Object"][callee.property.name="assign"] > Identifier:first-child[name=/incident|attempt/i]',
          message: USE_A_TRANSITION,
        },
      ],
    },
  },
  LAYERS.flatMap((folders, row) => folders.map((folder) => importRules(folder, row))),
);
