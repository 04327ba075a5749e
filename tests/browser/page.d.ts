// What the scripts that have types use from those that have none.

declare function element(selector: string, attributes?: object, ...children: unknown[]): HTMLElement;
