appId: ${BASE}/admin/library/book/?q=Genres
db: sqlite:../data/library.db
commands:
  - launchApp
  - tapOn: Workbook Genres
  - tapOn: Poetry
  - tapOn: Choose selected genres
  - doubleTapOn: Crime
  - selectOption: { id: id_genres_from, options: [Science, Travel] }
  - tapOn: Choose selected genres
  - fill: { id: id_genres_selected_input, with: trav }
  - assertNotVisible: Poetry
  - pressKey: Enter
  - assertVisible: { text: Travel, childOf: { id: id_genres_from } }
  - tapOn: Save
  - assertVisible: { contains: was changed successfully }
  - sql:
      query: select group_concat(name) names from (select name from library_genre g join library_book_genres on g.id = genre_id order by name)
      assert: { first: { names: "Crime,Poetry,Science" } }
