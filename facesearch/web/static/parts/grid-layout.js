// Where each cell of a grid lies. It is all arithmetic, so 100,000 cells cost no more than ten.

export const TITLE_HEIGHT = 52;
const GAP = 6;
const FEWEST_COLUMNS = 3;

export class Layout {
  /**
   * Cells are numbered through all the sections. Each is a square above a caption.
   * @param {{title?: string, items: unknown[]}[]} sections
   * @param {number} width
   * @param {number} leastSide
   * @param {number} caption Its height.
   */
  constructor(sections, width, leastSide, caption) {
    this.columns = Math.max(FEWEST_COLUMNS, Math.floor((width + GAP) / (leastSide + GAP)));
    this.side = Math.max((width + GAP) / this.columns - GAP, 1);
    this.cellHeight = this.side + caption;
    this.rowHeight = this.cellHeight + GAP;
    this.height = 0;
    this.count = 0;
    this.blocks = sections.map(({ title, items }) => {
      const top = this.height + (title ? TITLE_HEIGHT : 0);
      const block = { top, first: this.count, length: items.length };
      this.height = top + Math.ceil(items.length / this.columns) * this.rowHeight;
      this.count += items.length;
      return block;
    });
  }

  /** @param {number} cell */
  sectionOf(cell) {
    return this.blocks.findLastIndex(({ first }) => first <= cell);
  }

  /** @param {number} cell */
  placeOf(cell) {
    const { top, first } = this.blocks[this.sectionOf(cell)];
    const row = Math.floor((cell - first) / this.columns);
    const column = (cell - first) % this.columns;
    return { column, left: column * (this.side + GAP), top: top + row * this.rowHeight };
  }

  /** The cells that lie between two heights. @param {number} from @param {number} to */
  between(from, to) {
    return this.blocks.flatMap(({ top, first, length }) => {
      const start = Math.max(0, Math.floor((from - top) / this.rowHeight) * this.columns);
      const end = Math.min(length, Math.ceil((to - top) / this.rowHeight) * this.columns);
      return Array.from({ length: Math.max(0, end - start) }, (_, n) => first + start + n);
    });
  }

  /** The nearest cell in the row below (1) or above (-1). @param {number} cell @param {1 | -1} step */
  inNextRow(cell, step) {
    const { column } = this.placeOf(cell);
    const inThatRow = step > 0 ? this.#endOfRow(cell) + 1 : cell - column - 1;
    if (inThatRow < 0 || inThatRow >= this.count) return cell;
    return Math.min(inThatRow - this.placeOf(inThatRow).column + column, this.#endOfRow(inThatRow));
  }

  /** @param {number} cell */
  #endOfRow(cell) {
    const { first, length } = this.blocks[this.sectionOf(cell)];
    return Math.min(cell - this.placeOf(cell).column + this.columns, first + length) - 1;
  }
}
