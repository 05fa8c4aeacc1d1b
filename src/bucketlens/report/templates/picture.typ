// One SVG on a page of its own size, shrunk if need be to what PDF viewers and memory allow.
#set page(width: auto, height: auto, margin: 0pt)
#let source = bytes(sys.inputs.content)
#context {
  let size = measure(image(source, format: "svg"))
  let (width, height) = (size.width.pt(), size.height.pt())
  let factor = calc.min(1, 14000 / calc.max(width, height), calc.sqrt(2e7 / (width * height)))
  image(source, format: "svg", width: factor * size.width, height: factor * size.height)
}
