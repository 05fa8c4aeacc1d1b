// The report as a PDF. Every string comes from JSON, so none is read as markup.
#let report = json(bytes(sys.inputs.content))
#let muted = rgb("#566070")

#set document(title: report.title)
#set text(font: "DejaVu Sans", size: 8.8pt, fill: rgb("#1c2430"))
#set par(leading: 0.62em, spacing: 1.1em)
#set page(
  paper: "a4",
  margin: (x: 16mm, top: 16mm, bottom: 18mm),
  footer: context {
    let sections = query(heading.where(outlined: true).before(here()))
    set text(7pt, muted)
    if sections.len() > 0 { sections.last().body }
    h(1fr)
    counter(page).display()
  },
)
#show heading: set block(above: 1.5em, below: 0.9em)
#show heading.where(level: 1): set block(above: 2.2em)
#show figure: set block(above: 1.4em, below: 1.4em)
#show figure: set align(left)
#show figure.caption: set text(7.5pt, muted)
#show figure.where(kind: table): set figure.caption(position: top)
#show figure.caption: set block(sticky: true)

// Checksums, addresses and names may break anywhere.
#let wrapping(string) = string.replace(regex("\S{24,}"), m => m.text.clusters().join("\u{200b}"))

#let show-table(part) = if part.rows.len() > 0 {
  show figure: set block(breakable: part.rows.len() > 12)
  let cell(value) = if type(value) == str { wrapping(value) } else {
    let body = wrapping(value.text)
    if value.path.ends-with(".html") { link(label(value.path), body) } else { body }
  }
  figure(caption: wrapping(part.caption), kind: table, {
    set text(7pt)
    set par(leading: 0.45em)
    table(
      columns: part.columns.len(),
      align: (x, y) => (if part.numeric.at(x) { right } else { left }) + (if y == 0 { bottom } else { top }),
      inset: (x: 4pt, y: 3.2pt),
      stroke: (x, y) => (bottom: if y == 0 { 0.6pt + muted } else { 0.3pt + luma(215) }),
      table.header(..part.columns.map(name => text(6.5pt, strong(name)))),
      ..part.rows.flatten().map(cell),
    )
  })
}

#let show-block(part, width: 100%) = {
  if part.kind == "heading" {
    heading(level: 4, outlined: false, part.text)
  } else if part.kind == "paragraph" {
    par(wrapping(part.text))
  } else if part.kind == "findings" {
    list(spacing: 1em, ..part.points.map(((lead, sentence)) => [#strong(lead + ".") #sentence]))
  } else if part.kind == "definitions" {
    set text(7.5pt, muted)
    par(part.points.map(((term, sentence)) => [#strong(term + ":") #sentence]).join(" "))
  } else if part.kind == "table" {
    show-table(part)
  } else if part.kind == "figure" {
    figure(image("/" + part.stem + ".pdf", width: width, alt: part.title), caption: part.caption)
  }
}

#let show-chapter(chapter, level) = {
  if chapter.path == "appendix" { pagebreak(weak: true) }
  [#heading(level: level, wrapping(chapter.title))#label(chapter.path)]
  chapter.blocks.map(show-block.with(width: if level > 1 { 76% } else { 100% })).join()
  for child in chapter.children { show-chapter(child, level + 1) }
}

#block(below: 1.2em, text(20pt, weight: "bold", report.title))
#report.blocks.map(show-block).join()
#pagebreak(weak: true)
#outline(title: text(0.75em)[Contents], depth: 1)
#for chapter in report.children { show-chapter(chapter, 1) }
