<?xml version="1.0" encoding="UTF-8"?>
<!-- An invented place. -->
<s:FeatureCollection gml:id="lakes" xmlns:s="urn:example:samples" xmlns:gml="http://www.opengis.net/gml/3.2"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="urn:example:samples lakes.xsd">
  <gml:boundedBy>
    <gml:Envelope srsName="urn:ogc:def:crs:EPSG::25832">
      <gml:lowerCorner>500942 5701205</gml:lowerCorner>
      <gml:upperCorner>512852 5708069</gml:upperCorner>
    </gml:Envelope>
  </gml:boundedBy>
  <s:featureMember>
    <s:lake gml:id="lake.1">
      <s:geometry>
        <gml:MultiSurface gml:id="lake.1.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="lake.1.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>508571 5704018 508279 5704300 507902 5704511 507560 5704659 507326 5704784 507196 5704928 507108 5705106 506991 5705301 506804 5705483 506549 5705632 506244 5705749 505900 5705846 505514 5705923 505093 5705956 504671 5705908 504308 5705761 504058 5705528 503933 5705253 503887 5704984 503847 5704745 503765 5704525 503655 5704300 503585 5704056 503631 5703809 503828 5703596 504140 5703448 504492 5703362 504816 5703305 505088 5703238 505335 5703141 505598 5703027 505900 5702929 506238 5702875 506598 5702868 506974 5702894 507378 5702944 507806 5703029 508221 5703176 508539 5703404 508670 5703700 508571 5704018</gml:posList></gml:LinearRing></gml:exterior>
            <gml:interior><gml:LinearRing><gml:posList>506541 5704597 506628 5704400 506485 5704235 506370 5704106 506200 5703993 505947 5703961 505787 5704161 505901 5704400 505917 5704563 506005 5704737 506200 5704866 506419 5704779 506541 5704597</gml:posList></gml:LinearRing></gml:interior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Great Mere</s:name>
      <s:depth>41.5</s:depth>
    </s:lake>
  </s:featureMember>
  <s:featureMember>
    <s:lake gml:id="lake.2">
      <s:geometry>
        <gml:MultiSurface gml:id="lake.2.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="lake.2.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>501944 5707500 501878 5707656 501784 5707784 501677 5707928 501500 5708069 501289 5708010 501146 5707854 500990 5707711 500942 5707500 501070 5707322 501204 5707204 501344 5707123 501500 5707070 501720 5706970 501980 5707020 502033 5707279 501944 5707500</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Heron Pool</s:name>
      <s:depth>6.0</s:depth>
    </s:lake>
  </s:featureMember>
  <s:featureMember>
    <s:lake gml:id="lake.3">
      <s:geometry>
        <gml:MultiSurface gml:id="lake.3.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="lake.3.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>509659 5701900 509570 5702078 509397 5702147 509290 5702293 509074 5702454 508854 5702333 508764 5702110 508814 5701900 508897 5701754 508921 5701550 509093 5701431 509300 5701463 509516 5701504 509651 5701683 509659 5701900</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
          <gml:surfaceMember><gml:Polygon gml:id="lake.3.part.2">
            <gml:exterior><gml:LinearRing><gml:posList>510778 5702900 510631 5703059 510589 5703262 510411 5703387 510188 5703389 509955 5703333 509816 5703133 509744 5702900 509835 5702676 510077 5702621 510213 5702517 510421 5702370 510681 5702422 510861 5702630 510778 5702900</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>The Twins</s:name>
      <s:depth>12.25</s:depth>
    </s:lake>
  </s:featureMember>
  <s:featureMember>
    <s:lake gml:id="lake.4">
      <s:geometry>
        <gml:MultiSurface gml:id="lake.4.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="lake.4.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>512812 5706400 512801 5706668 512765 5706957 512593 5707193 512316 5707293 512041 5707300 511800 5707285 511579 5707226 511398 5707097 511237 5706963 510997 5706864 510676 5706701 510465 5706400 510533 5706061 510811 5705829 511111 5705711 511361 5705640 511589 5705612 511800 5705632 512006 5705631 512270 5705587 512583 5705617 512807 5705818 512852 5706118 512812 5706400</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Border Water</s:name>
      <s:depth>28.0</s:depth>
    </s:lake>
  </s:featureMember>
  <s:featureMember>
    <s:lake gml:id="lake.5">
      <s:geometry>
        <gml:MultiSurface gml:id="lake.5.shape" srsName="urn:ogc:def:crs:EPSG::25832">
          <gml:surfaceMember><gml:Polygon gml:id="lake.5.part.1">
            <gml:exterior><gml:LinearRing><gml:posList>503505 5701500 503273 5701671 503078 5701801 502800 5701820 502547 5701774 502348 5701663 502201 5701500 502161 5701269 502528 5701205 502800 5701234 503025 5701256 503335 5701307 503505 5701500</gml:posList></gml:LinearRing></gml:exterior>
          </gml:Polygon></gml:surfaceMember>
        </gml:MultiSurface>
      </s:geometry>
      <s:name>Mill Pond</s:name>
    </s:lake>
  </s:featureMember>
</s:FeatureCollection>
