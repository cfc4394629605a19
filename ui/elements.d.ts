/** An attribute's value, or an event handler. */
export type Property = string | number | boolean | null | undefined | ((event: any) => unknown);
export type Description = { tag: string; properties: Record<string, Property>; children: Child[] };
export type Child = Description | string;
export type Content = Child | false | null | undefined | Content[];
