import js from "@eslint/js";
import stylistic from "@stylistic/eslint-plugin";
import {defineConfig, globalIgnores} from "eslint/config";
import globals from "globals";

export default defineConfig([
  globalIgnores(["build/", ".cache/"]),
  js.configs.recommended,
  {
    plugins: {"@stylistic": stylistic},
    rules: {
      "@stylistic/max-len": ["error", 120],
      "@stylistic/semi": "error",
      "curly": "error",
      "eqeqeq": "error",
      "no-var": "error",
      "prefer-const": "error",
    },
  },
  {
    files: ["pages/*.js"],
    languageOptions: {sourceType: "script", globals: globals.browser},
    rules: {
      "no-restricted-properties": ["error",
        {property: "innerHTML"}, {property: "outerHTML"}, {property: "insertAdjacentHTML"}],
      "strict": ["error", "global"],
    },
  },
]);
